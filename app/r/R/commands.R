# A function for each of the library's commands, and what they answer.

new_answer <- function(reply) {
  structure(reply$entries, table = reply$table, text = reply$text, class = "bayeslogit_answer")
}

print.bayeslogit_answer <- function(x, ...) {
  if (nzchar(attr(x, "text"))) cat(attr(x, "text")) else print(attr(x, "table"), ...)
  invisible(x)
}

as.data.frame.bayeslogit_answer <- function(x, ...) {
  tables <- c(list(attr(x, "table")), x[names(x) != "fit"])
  or_else(Find(is.data.frame, tables), list2DF(Filter(function(value) is.atomic(value) && length(value) == 1, tables)))
}

plot.bayeslogit_answer <- function(x, xlab = "", ...) {
  table <- as.data.frame(x)
  if (!all(c("name", "lower", "upper") %in% names(table))) refuse("this result has no table of intervals to draw.")
  forest_plot(table, NULL, xlab = xlab, ...)
  invisible(x)
}

# Sorts a command's arguments into fits and the rest. A fit is named by its argument, or else by its variable.
sort_arguments <- function(...) {
  arguments <- list(...)
  is_fit <- vapply(arguments, inherits, TRUE, "bayeslogit")
  if (!any(is_fit)) refuse("give a fit from bayeslogit() or read_model().")
  written <- as.list(substitute(list(...)))[-1]
  names <- argument_names(arguments)
  for (i in which(is_fit & names == "")) {
    names[i] <- if (is.name(written[[i]])) as.character(written[[i]]) else paste("fit", sum(is_fit[seq_len(i)]))
  }
  list(fits = stats::setNames(arguments[is_fit], make.unique(names[is_fit])), rest = arguments[!is_fit])
}

# For the commands that read the training rows again. A model's file says where those are, if R does not have them.
ask_of_training <- function(command, fits, options, operands = character()) {
  rows <- lapply(fits, function(fit) if (!is.null(fit$rows)) plain_rows(fit$rows))
  run(command, options, NULL, fits, rows, operands)
}

evidence <- function(...) {
  given <- sort_arguments(...)
  reply <- ask_of_training("evidence", given$fits, given$rest)
  if (!is.null(reply$model)) {
    reply$entries$fit <- new_fit(reply["model"], replace(unclass(given$fits[[1]]), "call", list(NULL)))
  }
  new_answer(reply)
}

diagnose <- function(fit, ...) {
  new_answer(ask_of_training("diagnose", sort_arguments(fit)$fits, list(...)))
}

report <- function(..., output = NULL) {
  given <- sort_arguments(...)
  unnamed <- argument_names(given$rest) == ""
  file <- c(output, unlist(given$rest[unnamed]))
  path <- if (is.null(file)) tempfile("report-", fileext = ".html") else one_path(file)
  ask_of_training("report", given$fits, c(given$rest[!unnamed], list(output = path)))
  if (is.null(file) && interactive()) utils::browseURL(path)
  invisible(path)
}

evaluate <- function(..., newdata = NULL) {
  given <- sort_arguments(...)
  is_data <- argument_names(given$rest) == "" & vapply(given$rest, is.data.frame, TRUE)
  tables <- c(given$rest[is_data], list(newdata)[!is.null(newdata)])
  if (length(tables) != 1) refuse("evaluate() takes one data frame of rows with their outcomes, as `newdata`.")
  rows <- Reduce(function(all, own) {
    shared <- intersect(names(all), names(own))
    differing <- shared[!mapply(identical, all[shared], own[shared])]
    if (length(differing) > 0) refuse("these fits compute ", quoted(differing), " differently. Evaluate each alone.")
    with_columns(all, own)
  }, lapply(given$fits, function(fit) plain_rows(new_rows(fit, tables[[1]]))))
  new_answer(run("evaluate", given$rest[!is_data], rows, given$fits))
}

# The arguments that are no options, as the program's operands: age = 10 gives "age=10".
split_operands <- function(command, arguments, as_operand) {
  names <- argument_names(arguments)
  is_option <- names %in% offered_options(command)$argument
  operands <- Map(function(name, value) {
    if (name == "") as_operand(value, "...") else paste0(name, "=", paste(as_operand(value, name), collapse = ".."))
  }, names[!is_option], arguments[!is_option])
  list(options = arguments[is_option], operands = as.character(unlist(operands)))
}

estimate <- function(fit, ...) {
  given <- split_operands("estimate", list(...), function(value, argument) {
    if (inherits(value, "formula") && length(value) == 2) as_text(value[[2]]) else as_items(value, argument)
  })
  new_answer(run("estimate", given$options, NULL, sort_arguments(fit)$fits, operands = given$operands))
}

effects.bayeslogit <- function(object, ...) {
  given <- split_operands("effects", list(...), as_items)
  tied <- tied_columns(object)
  if (length(given$operands) == 0 && length(tied) > 0) {
    given$operands <- setdiff(object$facts$inputs$name, c(tied, object$facts$group_terms$group))
    if (length(given$operands) == 0) refuse_to_move(tied[1])
    note("this leaves out ", quoted(tied), ", which cannot move alone, since R computes terms that tie them together.")
  }
  ask_of_averages("effects", object, given$options, given$operands)
}

risks <- function(fit, ...) {
  ask_of_averages("risks", fit, list(...))
}

# The library moves a column through the terms that it computes itself, and cannot see into R's. A column that R
# computed may move only if it is all that the model knows of its sources.
tied_columns <- function(fit) {
  steps <- Filter(function(step) step$role == "predictor", fit$steps)
  uses <- c(fit$facts$inputs$name, unlist(lapply(steps, function(step) rep(step$sources, length(step$columns)))))
  shared <- uses[duplicated(uses)]
  unique(unlist(lapply(steps, function(step) if (any(step$sources %in% shared)) c(step$sources, step$columns))))
}

refuse_to_move <- function(column) {
  refuse(
    "`", column, "` cannot be moved or set, since R computes a term that would have to move with it. Write that ",
    "term with the functions in ?bayeslogit, such as s(x) or I(x^2), or give risks() changed rows as `over`."
  )
}

ask_of_averages <- function(command, fit, options, operands = character()) {
  fits <- sort_arguments("the fit" = fit)$fits
  moves <- gsub("`", "", c(operands, if (!is.null(options[["at"]])) as_items(options[["at"]], "at")), fixed = TRUE)
  hidden <- unlist(lapply(fit$steps, function(step) if (step$role == "predictor") step$sources))
  for (column in union(tied_columns(fit), hidden)) {
    if (any(trimws(moves) == column | startsWith(gsub(" *=", "=", moves), paste0(column, "=")))) refuse_to_move(column)
  }
  if (!is.data.frame(options[["over"]])) return(new_answer(ask_of_training(command, fits, options, operands)))
  rows <- plain_rows(new_rows(fit, options[["over"]], "over"))
  options[["over"]] <- "-"
  new_answer(run(command, options, rows, fits, operands = operands))
}
