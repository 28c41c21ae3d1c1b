# Tidy tables, for broom.

tidy.bayeslogit <- function(x, conf.int = FALSE, conf.level = 0.95, exponentiate = FALSE,
                            effects = c("fixed", "ran_pars"), ...) {
  effects <- if (missing(effects)) "fixed" else match.arg(effects, several.ok = TRUE)
  results <- results_at(x, conf.level)
  parts <- list(fixed = results$coefficients, ran_pars = results[["groups"]])[effects]
  tibble::as_tibble(do.call(rbind, Map(function(table, effect) {
    if (is.null(table)) return(NULL)
    shown <- if (exponentiate && effect == "fixed") exp else identity
    tidied <- data.frame(term = table$name, estimate = shown(table$mean), std.error = table$sd)
    if (conf.int) cbind(tidied, conf.low = shown(table$lower), conf.high = shown(table$upper)) else tidied
  }, parts, effects)))
}

glance.bayeslogit <- function(x, ...) {
  results <- x$results
  loo <- results[["loo"]]
  figures <- list(
    log_evidence = results$log_evidence, log_bf = results$log_bf, elpd_loo = loo[["elpd"]], se_elpd_loo = loo$elpd_se,
    auc = loo$auc, brier = loo$brier
  )
  tibble::as_tibble(c(list(nobs = stats::nobs(x), method = results$method), lapply(figures, or_else, NA_real_)))
}

augment.bayeslogit <- function(x, newdata = NULL, conf.level = 0.95, ...) {
  rows <- rows_to_score(x, newdata)
  has_residuals <- is.null(newdata) && is.null(x$facts$strata)
  table <- scores_of(x, rows, list(level = conf.level, residuals = has_residuals, ...))
  renamed <- c(p = ".fitted", p_lower = ".lower", p_upper = ".upper", residual = ".resid")
  figures <- sub("\\[.*", "", names(table))
  added <- stats::setNames(table, paste0(renamed[figures], substring(names(table), nchar(figures) + 1)))
  tibble::as_tibble(c(as.list(or_else(newdata, rows)), added[figures %in% names(renamed)]))
}
