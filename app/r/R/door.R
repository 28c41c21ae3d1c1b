# The library's door: options go in by name, and tables come back as data frames.

refuse <- function(...) {
  stop(errorCondition(paste0(...), class = "bayeslogit_error"))
}

note <- function(...) {
  condition <- simpleMessage(paste0("Note: ", ..., "\n"))
  class(condition) <- c("bayeslogit_note", class(condition))
  message(condition)
}

quietly <- function(code) {
  suppressMessages(code, classes = "bayeslogit_note")
}

quoted <- function(names) {
  paste0("`", names, "`", collapse = ", ")
}

or_else <- function(value, otherwise) {
  if (is.null(value)) otherwise else value
}

value_of <- function(attempt) {
  for (text in attempt$notes) note(text)
  if (length(attempt$error) > 0) refuse(attempt$error)
  attempt$value
}

one_path <- function(path) {
  if (!is.character(path) || length(path) != 1 || is.na(path)) refuse("`file` must be the name of one file.")
  enc2native(path.expand(path))
}

bayeslogit_options <- function(command = "train") {
  offered_options(command)[c("argument", "value", "help")]
}

offered_options <- function(command) {
  if (!is.character(command) || length(command) != 1) refuse("`command` must be one name, such as \"train\".")
  value_of(.Call(C_options_of, command))
}

# A value as texts, which the library checks. c(a = 1) gives "a=1", list(a = 1:2) gives "a=1,2", and ~ a + b gives "a"
# and "b".
as_items <- function(value, argument) {
  if (inherits(value, "formula") && length(value) == 2) {
    return(vapply(summands(value[[2]])$terms, function(term) deparse1(term, backtick = is.call(term)), ""))
  }
  if (is.list(value) && !is.null(names(value))) {
    items <- vapply(value, function(own) comma_list(as_items(own, argument)), "")
  } else if (is.atomic(value) && !anyNA(value)) {
    items <- if (is.numeric(value)) sprintf("%.15g", as.double(value)) else as.character(value)
  } else {
    refuse("`", argument, "` takes texts, numbers, TRUE or FALSE, and no NA.")
  }
  labels <- or_else(names(value), character(length(items)))
  paste0(labels, ifelse(labels == "", "", "="), items)
}

comma_list <- function(items) {
  has_comma <- length(items) > 1 & grepl(",", items, fixed = TRUE)
  paste(ifelse(has_comma, paste0("`", items, "`"), items), collapse = ",")
}

argument_names <- function(arguments) {
  or_else(names(arguments), character(length(arguments)))
}

typed_options <- function(command, options) {
  options <- Filter(Negate(is.null), options)
  given <- argument_names(options)
  given[given == "cores"] <- "threads"
  if (any(given == "")) refuse("every further argument needs a name. bayeslogit_options(\"", command, "\") lists them.")
  if (anyDuplicated(given)) refuse(quoted(given[duplicated(given)][1]), " is given twice.")
  offered <- offered_options(command)
  Map(function(argument, value) {
    row <- match(argument, offered$argument)
    if (is.na(row)) refuse_argument(argument, command, offered$argument)
    # The names of a single value, such as that of a quantile, mean nothing.
    items <- as_items(if (offered$several[row]) value else unname(value), argument)
    if (offered$is_file[row]) items <- path.expand(items)
    if (offered$value[row] %in% c("COLUMNS", "VALUE") && !offered$several[row]) comma_list(items) else items
  }, given, options)
}

refuse_argument <- function(argument, command, known) {
  distance <- utils::adist(argument, known)
  near <- if (min(distance) <= nchar(argument) / 3) paste0(" Did you mean ", quoted(known[which.min(distance)]), "?")
  advice <- or_else(other_packages_arguments[[argument]], near)
  refuse("there is no argument `", argument, "`.", advice, " bayeslogit_options(\"", command, "\") lists the others.")
}

other_packages_arguments <- local({
  sampler <- " The fit chooses a method, and samples only if it must. `method = \"sample\"` asks for that."
  list(
    chains = sampler, iter = sampler, warmup = sampler, adapt_delta = sampler, algorithm = sampler,
    probs = " Use `level`.",
    digits = " Round the data frames of the result, such as `$coefficients`.",
    save_psis = " For importance sampling, use loo(log_lik(fit), save_psis = TRUE).",
    refresh = " The fit prints no progress, so leave it out.",
    QR = " The fit needs no such help, so leave it out.",
    prior_intercept = " The intercept has a wide prior. `prior = \"normal(0, 5)\"` sets that of every coefficient.",
    na.action = " Use `missing`.",
    contrasts = " Each level is compared with a factor's first, or with the one that `ref` names.",
    re.form = " `population = TRUE` treats each row as one of a new group.",
    se.fit = " Use `interval = TRUE`."
  )
})

# A key such as loo.elpd becomes a list within a list.
nested <- function(entries) {
  keys <- sub("[.].*", "", names(entries))
  lapply(split(entries, factor(keys, unique(keys))), function(parts) {
    if (!grepl(".", names(parts)[1], fixed = TRUE)) return(parts[[1]])
    nested(stats::setNames(parts, sub("^[^.]*[.]", "", names(parts))))
  })
}

# `fits` is a list, whose names the results use. Each fit may bring `own_rows`, in place of the `rows` of all.
run <- function(command, options = list(), rows = NULL, fits = list(), own_rows = list(NULL), operands = character()) {
  models <- Map(function(fit, name, own) list(fit$handle, name, own), fits, names(fits), own_rows[seq_along(fits)])
  reply <- value_of(.Call(C_run_command, command, typed_options(command, options), operands, rows, models))
  reply$entries <- nested(reply$entries)
  reply$text <- gsub("; --all shows", "; `all = TRUE` shows", reply$text, fixed = TRUE)
  reply
}

run_on <- function(fit, command, options = list(), rows = NULL) {
  run(command, options, rows, list("the fit" = fit))
}
