# Draws from the posterior, for the packages posterior, rstantools and bayesplot. The same seed gives the same draws.

as.matrix.bayeslogit <- function(x, pars = NULL, draws = 4000, seed = 1, ...) {
  all <- t(as.matrix(run_on(x, "summary", list(draws = draws, seed = seed))$table))
  t(only_parameters(all, pars, "pars"))
}

as.array.bayeslogit <- function(x, ...) {
  draws <- as.matrix(x, ...)
  names <- list(iterations = NULL, chains = "chain:1", parameters = colnames(draws))
  array(draws, c(nrow(draws), 1, ncol(draws)), names)
}

as.data.frame.bayeslogit <- function(x, row.names = NULL, optional = FALSE, ...) {
  as.data.frame(as.matrix(x, ...))
}

as_draws.bayeslogit <- function(x, ...) {
  posterior::as_draws_matrix(as.matrix(x, ...))
}

posterior_interval.bayeslogit <- function(object, prob = 0.9, pars = NULL, ...) {
  results <- results_at(object, prob)
  intervals <- lapply(Filter(Negate(is.null), list(results$coefficients, results[["groups"]])), intervals_of, prob, "")
  only_parameters(do.call(rbind, intervals), pars, "pars")
}

# Draws by rows, and with classes by those too.
drawn_probabilities <- function(fit, rows, draws = 4000, seed = 1, re.form = NULL, ...) {
  options <- list(draws = or_else(draws, 4000), seed = or_else(seed, 1), predictive = "map", ...)
  if (!is.null(re.form) && nrow(fit$facts$group_terms) > 0) {
    if (!identical(re.form, NA) && !identical(as_text(re.form), "~0")) {
      refuse("`re.form` is NULL for all the group terms, or NA for none of them.")
    }
    options[c("population", "without_groups")] <- TRUE
  }
  table <- scores_of(fit, rows, options)
  labels <- fit$facts$labels
  keys <- outer(if (has_classes(fit)) paste0("[", labels, "]") else "", seq_len(options$draws), function(end, draw) {
    paste0("draw_", draw, end)
  })
  values <- unlist(table[as.vector(keys)], use.names = FALSE)
  if (!has_classes(fit)) return(matrix(values, options$draws, byrow = TRUE, dimnames = list(NULL, row.names(rows))))
  aperm(array(values, c(nrow(rows), length(labels), options$draws), list(row.names(rows), labels, NULL)), c(3, 1, 2))
}

posterior_epred.bayeslogit <- function(object, newdata = NULL, ...) {
  drawn_probabilities(object, rows_to_score(object, newdata), ...)
}

posterior_linpred.bayeslogit <- function(object, transform = FALSE, newdata = NULL, ...) {
  p <- posterior_epred.bayeslogit(object, newdata, ...)
  if (transform) return(p)
  if (has_classes(object)) refuse("posterior_linpred() needs a binary outcome. Use posterior_epred().")
  link_of(object)(p)
}

posterior_predict.bayeslogit <- function(object, newdata = NULL, ...) {
  drawn_outcomes(object, rows_to_score(object, newdata), ...)
}

drawn_outcomes <- function(fit, rows, ...) {
  p <- drawn_probabilities(fit, rows, ...)
  outcomes <- matrix(1L, nrow(p), ncol(p), dimnames = dimnames(p)[1:2])
  if (!has_classes(fit)) {
    outcomes[] <- suppressWarnings(stats::rbinom(length(p), rep(row_trials(fit, rows), each = nrow(p)), p))
    return(outcomes)
  }
  left <- stats::runif(length(outcomes))
  for (k in seq_len(dim(p)[3] - 1)) {
    left <- left - as.vector(p[, , k])
    outcomes <- outcomes + (left > 0)
  }
  structure(outcomes, levels = fit$facts$labels)
}

log_lik.bayeslogit <- function(object, newdata = NULL, ...) {
  rows <- rows_to_score(object, newdata)
  p <- drawn_probabilities(object, rows, ...)
  by_row <- function(values) rep(values, each = nrow(p))
  outcomes <- by_row(observed(object, rows))
  log_p <- if (has_classes(object)) {
    log(p[cbind(seq_len(nrow(p)), by_row(seq_len(ncol(p))), outcomes)])
  } else {
    stats::dbinom(outcomes, by_row(row_trials(object, rows)), p, log = TRUE)
  }
  matrix(log_p * by_row(row_weights(object, rows)), nrow(p), dimnames = dimnames(p)[1:2])
}

pp_check.bayeslogit <- function(object, fun = bayesplot::ppc_bars, draws = 200, ...) {
  rows <- used_rows(object)
  if (any(row_weights(object, rows) != 1)) refuse("pp_check() would ignore the weights. Use diagnose().")
  outcomes <- drawn_outcomes(object, rows, draws = draws)
  bayesplot::pp_check(observed(object, rows), structure(outcomes, levels = NULL), fun, ...)
}
