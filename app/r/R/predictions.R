# Predictions, for new rows or for those of the fit.

has_classes <- function(fit) {
  length(fit$facts$modelled_classes) > 0
}

training_rows <- function(fit) {
  if (is.null(fit$rows)) refuse("a model's file holds no rows. Give `newdata`, or give read_model() the `data`.")
  fit$rows
}

# Those that the fit used, which leaves out what `subset` did and the rows that lack a value.
used_rows <- function(fit) {
  rows <- training_rows(fit)
  if (nrow(rows) == stats::nobs(fit)) return(rows)
  if (is.null(fit$chosen) && !is.null(fit$facts$subset)) {
    refuse("this model was trained where ", fit$facts$subset, ". Give those rows as `newdata`.")
  }
  rows <- some_rows(rows, fit$chosen)
  is_matched <- !is.null(fit$facts$strata)
  options <- list(predictive = "map", bad_rows = "note", residuals = !is_matched)
  reply <- quietly(run_on(fit, "predict", options, plain_rows(rows)))
  remarks <- reply$entries$remarks
  is_used <- stats::complete.cases(reply$table[!startsWith(names(reply$table), "pearson")])
  is_used[remarks$row[remarks$remark == "new_level"] + 1] <- FALSE
  some_rows(rows, is_used & !is.na(row_weights(fit, rows)))
}

rows_to_score <- function(fit, newdata) {
  if (is.null(newdata)) used_rows(fit) else new_rows(fit, newdata)
}

row_weights <- function(fit, rows) {
  column <- fit$facts[["weights"]]
  if (is.null(column) || !column %in% names(rows)) rep(1, nrow(rows)) else as.vector(unclass(rows[[column]]))
}

row_trials <- function(fit, rows) {
  facts <- fit$facts
  if (is.null(facts[["trials"]])) return(rep(1, nrow(rows)))
  needed <- c(facts[["trials"]], if (facts$trials_are_non_events) facts$target)
  if (!all(needed %in% names(rows))) refuse("`newdata` needs the columns of the outcome, to give each row's trials.")
  Reduce(`+`, lapply(rows[needed], as.double))
}

# The library's table. Remarks on the fit's own rows were made when it was trained.
scores_of <- function(fit, rows, options = list()) {
  score <- function() run_on(fit, "predict", options, plain_rows(rows))$table
  table <- if (attr(rows, "argument") == "data") quietly(score()) else score()
  structure(table, row.names = .row_names_info(rows, 0L))
}

# A vector, or with classes a matrix that has a column for each.
figure_of <- function(fit, table, name) {
  if (!has_classes(fit)) return(stats::setNames(table[[name]], row.names(table)))
  labels <- fit$facts$labels
  values <- unlist(table[paste0(name, "[", labels, "]")], use.names = FALSE)
  matrix(values, nrow(table), length(labels), dimnames = list(row.names(table), labels))
}

link_of <- function(fit) {
  switch(fit$facts$link, logit = stats::qlogis, probit = stats::qnorm, cloglog = function(p) log(-log1p(-p)))
}

predict.bayeslogit <- function(object, newdata = NULL, type = c("response", "link", "class"), interval = FALSE,
                               level = 0.95, ...) {
  type <- match.arg(type)
  if (!isTRUE(interval) && !isFALSE(interval)) refuse("`interval` is TRUE or FALSE.")
  if (type == "link") return(link_predictions(object, rows_to_score(object, newdata), interval, level, ...))
  table <- scores_of(object, rows_to_score(object, newdata), list(level = level, ...))
  p <- figure_of(object, table, "p")
  if (type == "class") {
    likeliest <- if (has_classes(object)) max.col(p, "first") else 1 + (p >= 0.5)
    labels <- object$facts$labels
    return(stats::setNames(factor(likeliest, seq_along(labels), labels), row.names(table)))
  }
  if (interval) table[names(table) != "complement"] else p
}

link_predictions <- function(fit, rows, interval, level, ...) {
  if (has_classes(fit) || !is.null(fit$facts$strata)) refuse("`type = \"link\"` needs a binary outcome without strata.")
  link <- link_of(fit)
  table <- scores_of(fit, rows, list(predictive = "map", level = level, ...))
  middle <- if (fit$facts$link == "logit") log(table$p) - log(table$complement) else link(table$p)
  if (!interval) return(stats::setNames(middle, row.names(table)))
  ends <- lapply(table[c("p_lower", "p_upper")], link)
  data.frame(link = middle, link_lower = ends$p_lower, link_upper = ends$p_upper, row.names = row.names(table))
}

fitted.bayeslogit <- function(object, ...) {
  stats::predict(object, ...)
}

residuals.bayeslogit <- function(object, type = c("response", "pearson"), ...) {
  type <- match.arg(type)
  if (type == "pearson" && has_classes(object)) refuse("`type = \"pearson\"` needs a binary outcome.")
  table <- scores_of(object, used_rows(object), list(residuals = TRUE, ...))
  figure_of(object, table, if (type == "response") "residual" else "pearson")
}

# Each row's number of events, or the place of its class among the labels, as the library reads the outcome.
observed <- function(fit, rows) {
  table <- quietly(scores_of(fit, rows, list(residuals = TRUE, predictive = "map")))
  shares <- figure_of(fit, table, "residual") + figure_of(fit, table, "p")
  if (has_classes(fit)) max.col(shares, "first") else unname(round(shares * row_trials(fit, rows)))
}
