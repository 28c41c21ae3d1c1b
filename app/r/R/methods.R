# The usual questions about a fit's parameters.

print.bayeslogit <- function(x, ...) {
  # print() hands these to the elements of a list.
  options <- list(...)
  options <- options[argument_names(options) %in% offered_options("summary")$argument]
  cat(if (length(options) == 0) x$text else run_on(x, "summary", options)$text)
  invisible(x)
}

summary.bayeslogit <- function(object, level = object$results$level, log_odds = TRUE, ...) {
  new_answer(run_on(object, "summary", list(level = level, log_odds = log_odds, ...)))
}

coef.bayeslogit <- function(object, ...) {
  stats::setNames(object$results$coefficients$mean, object$results$coefficients$name)
}

vcov.bayeslogit <- function(object, ...) {
  covariance <- as.matrix(run_on(object, "summary", list(covariance = TRUE))$table)
  rownames(covariance) <- colnames(covariance)
  covariance
}

results_at <- function(fit, level) {
  if (identical(level, fit$results$level)) fit$results else run_on(fit, "summary", list(level = level))$entries
}

intervals_of <- function(table, level, separator) {
  ends <- format(100 * c(1 - level, 1 + level) / 2, trim = TRUE, scientific = FALSE, digits = 3)
  matrix(c(table$lower, table$upper), ncol = 2, dimnames = list(table$name, paste(ends, "%", sep = separator)))
}

only_parameters <- function(intervals, chosen, argument) {
  unknown <- if (is.character(chosen)) setdiff(chosen, rownames(intervals))
  if (length(unknown) > 0) {
    known <- quoted(utils::head(rownames(intervals), 20))
    refuse("`", argument, "` names ", quoted(unknown), ", but the fit has ", known, ".")
  }
  if (is.null(chosen)) intervals else intervals[chosen, , drop = FALSE]
}

confint.bayeslogit <- function(object, parm = NULL, level = 0.95, ...) {
  only_parameters(intervals_of(results_at(object, level)$coefficients, level, " "), parm, "parm")
}

nobs.bayeslogit <- function(object, ...) {
  object$results$rows$used
}

formula.bayeslogit <- function(x, ...) {
  if (!is.null(x$formula)) return(x$formula)
  if (is.null(x$facts$formula)) refuse("this model's file does not record its formula.")
  # Text from a file is parsed, and never run.
  parsed <- str2lang(x$facts$formula)
  if (function_name(parsed) != "~") refuse("R cannot read this model's formula, ", x$facts$formula, ".")
  structure(parsed, class = "formula", .Environment = globalenv())
}

plot.bayeslogit <- function(x, level = 0.95, xlab = "Coefficient", ...) {
  table <- results_at(x, level)$coefficients
  if (nrow(table) > 1) table <- table[table$name != "(Intercept)", ]
  forest_plot(table, 0, xlab = xlab, ...)
  invisible(x)
}

forest_plot <- function(table, reference, ...) {
  margins <- graphics::par("mai")
  widest <- max(graphics::strwidth(table$name, "inches"))
  margins[2] <- min(widest + 0.4, graphics::par("fin")[1] / 2)
  before <- graphics::par(mai = margins)
  on.exit(graphics::par(before))
  heights <- rev(seq_len(nrow(table)))
  usual <- list(
    x = or_else(table$median, table$mean), y = heights, yaxt = "n", ylab = "", pch = 19,
    xlim = range(table$lower, table$upper, reference, finite = TRUE), ylim = c(0.5, nrow(table) + 0.5)
  )
  do.call(graphics::plot, utils::modifyList(usual, list(...)))
  graphics::segments(table$lower, heights, table$upper, heights)
  graphics::abline(v = reference, lty = 3)
  graphics::axis(2, heights, table$name, las = 1, tick = FALSE)
}
