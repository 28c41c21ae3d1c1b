# The library's leave-one-out scores, as an object of the loo package. They need no draws.

loo.bayeslogit <- function(x, ...) {
  loo_named(x, if (is.name(substitute(x))) as.character(substitute(x)), ...)
}

most_pointwise_scores <- 2e7

loo_named <- function(fit, name, ...) {
  fits <- stats::setNames(list(fit), or_else(name, "the fit"))
  scores <- ask_of_training("evidence", fits, list(pointwise = TRUE, ...))$table
  if (any(scores$count != round(scores$count)) || sum(scores$count) > most_pointwise_scores) {
    refuse("loo() lists each trial, so it needs whole counts, and 20 million at most. evidence() compares any fits.")
  }
  each <- rep(seq_len(nrow(scores)), scores$count)
  elpd <- scores$elpd[each]
  pointwise <- cbind(elpd_loo = elpd, p_loo = fitted_scores(fit, scores)[each] - elpd, looic = -2 * elpd)
  estimates <- cbind(Estimate = colSums(pointwise), SE = sqrt(length(elpd) * apply(pointwise, 2, stats::var)))
  # loo_compare() warns if two fits' `yhash` differ.
  outcomes <- scores$outcome[each]
  unit <- if (is.null(fit$facts$strata)) "trial" else "matched set"
  structure(
    list(estimates = estimates, pointwise = pointwise, unit = unit),
    model_name = name, yhash = match(outcomes, unique(outcomes)), class = c("bayeslogit_loo", "loo")
  )
}

# The log probability of each scored outcome under the fit to all the rows.
fitted_scores <- function(fit, scores) {
  is_at_hand <- !is.null(fit$rows) && is.null(fit$facts$strata) && is.null(fit$chosen) == is.null(fit$facts$subset)
  table <- if (is_at_hand) scores_of(fit, used_rows(fit))
  if (!identical(nrow(table), stats::nobs(fit))) return(rep(NA_real_, nrow(scores)))
  p <- if (has_classes(fit)) {
    figure_of(fit, table, "p")[, fit$facts$modelled_classes, drop = FALSE]
  } else {
    cbind(table$complement, table$p)
  }
  log(p[cbind(scores$row, scores$outcome) + 1])
}

print.bayeslogit_loo <- function(x, digits = 1, ...) {
  cat("Leaving out one ", x$unit, " at a time, of ", nrow(x$pointwise), ".\n\n", sep = "")
  print(round(x$estimates, digits))
  invisible(x)
}

loo_compare.bayeslogit <- function(x, ...) {
  fits <- list(x, ...)
  names <- vapply(as.list(substitute(list(x, ...)))[-1], deparse1, "")
  scores <- Map(function(fit, name) if (inherits(fit, "bayeslogit")) loo_named(fit, name) else fit, fits, names)
  loo::loo_compare(stats::setNames(scores, names))
}
