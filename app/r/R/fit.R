# Fitting, fitting again, and the model's file.

bayeslogit <- function(formula, data, family = NULL, weights, subset, offset, ...) {
  call <- match.call()
  if (missing(formula) || !(inherits(formula, "formula") || is.character(formula))) {
    refuse("`formula` must be a formula, such as low ~ age + smoke.")
  }
  formula <- stats::as.formula(formula, parent.frame())
  if (length(formula) != 3) refuse("`formula` needs an outcome before its ~.")
  evaluated <- list(
    weights = if (!missing(weights)) substitute(weights),
    subset = if (!missing(subset)) substitute(subset),
    offset = if (!missing(offset)) substitute(offset)
  )
  study <- study_of(if (missing(data)) rows_in_scope(formula) else data)
  recipe <- new_recipe(study$rows, environment(formula))
  own_columns <- setdiff(names(recipe$rows), c("(weight)", "(stratum)", "(cluster)"))
  borrow_variables(recipe, c(formula, evaluated))
  evaluated <- Filter(function(own) !is.name(own) || !is.null(value_in(own, recipe$rows, recipe$scope)), evaluated)

  options <- c(options_in_data(own_columns, ...), study$options, family_options(family, study))
  if (is.list(options$prior) && "dist" %in% names(options$prior)) {
    refuse("`prior` is written as text, such as \"normal(0, 2.5)\", \"t(7)\" or c(smoke = \"or(1.2, 3.5)\").")
  }
  if (!is.null(evaluated$weights)) options$weights <- columns_for(evaluated$weights, recipe, "weights")
  chosen <- choose_rows(evaluated$subset, study, recipe)
  options$subset <- chosen$text
  outcome <- outcome_of(formula[[2]], recipe)
  if (!is.null(outcome$column)) options <- with_habits(options, recipe$rows[[outcome$column]], chosen$mask)

  right <- with_one_offset(summands(formula[[3]]), evaluated$offset)
  taken <- c(all.vars(formula[[2]]), all.vars(evaluated$weights), columns_with_roles(right), columns_named_in(options))
  dot <- setdiff(own_columns, taken)
  options$formula <- formula_text(outcome$text, right, dot, own_columns, recipe)

  reply <- run("train", options, plain_rows(recipe$rows))
  labelled <- Filter(is_labelled, recipe$rows)
  fit <- new_fit(reply, list(
    call = call, formula = written_out(formula, dot), rows = recipe$rows, chosen = chosen$mask, steps = recipe$steps,
    value_labels = lapply(labelled, attr, "labels", exact = TRUE)
  ))
  coded <- Filter(function(name) !is.null(attr(fit$rows[[name]], "contrasts")), fit$facts$inputs$name)
  if (length(coded) > 0) {
    note("the contrasts of ", quoted(coded), " are not used. Each level is compared with the first, or with `ref`.")
  }
  fit
}

# `reply` is that of a command that made a model. A fit keeps what R knows of it beside the library's results.
new_fit <- function(reply, known = list()) {
  fit <- structure(list(handle = reply$model), class = "bayeslogit")
  if (is.null(reply$entries$coefficients)) reply <- run_on(fit, "summary")
  facts <- run_on(fit, "summary", list(facts = TRUE))$entries
  if (facts$family == "multinomial") {
    facts$labels <- facts$labels[order(match(facts$labels, levels(plain_column(known$rows[[facts$target]]))))]
  }
  kept <- c("call", "formula", "rows", "chosen", "steps", "value_labels")
  parts <- c(fit, list(results = reply$entries, text = reply$text, facts = facts), stats::setNames(known[kept], kept))
  structure(parts, class = "bayeslogit")
}

rows_in_scope <- function(formula) {
  outcome <- eval(formula[[2]], environment(formula))
  data.frame(row.names = seq_len(NROW(outcome)))
}

# As in glm(), a variable that `data` lacks may stand where the formula was written.
borrow_variables <- function(recipe, expressions) {
  names <- setdiff(unlist(lapply(expressions, all.vars)), names(recipe$rows))
  values <- lapply(stats::setNames(nm = names), get0, recipe$scope)
  is_column <- vapply(values, function(value) is.atomic(value) && NROW(value) == nrow(recipe$rows), TRUE)
  recipe$rows <- with_columns(recipe$rows, values[is_column])
}

options_for_columns <- function() {
  offered <- offered_options("train")
  c(offered$argument[offered$value %in% c("COLUMN", "COLUMNS")], "ignore", "auxiliary")
}

# An option that takes a column may name it without quotes.
options_in_data <- function(columns, ...) {
  written <- as.list(substitute(list(...)))[-1]
  takes_column <- argument_names(written) %in% options_for_columns()
  for (i in seq_along(written)) {
    is_column <- takes_column[i] && is.name(written[[i]]) && as.character(written[[i]]) %in% columns
    written[i] <- list(if (is_column) as.character(written[[i]]) else ...elt(i))
  }
  written
}

columns_named_in <- function(options) {
  named <- Filter(Negate(is.null), options[intersect(names(options), options_for_columns())])
  unlist(Map(as_items, named, names(named)))
}

# The dot goes to the library as it is, unless it would then take in columns that were added to the data.
formula_text <- function(left, right, dot, own_columns, recipe) {
  recipe$dot <- dot
  text <- sum_text(right, recipe)
  if (identical(names(recipe$rows), own_columns)) {
    recipe$dot <- NULL
    text <- sum_text(right, recipe)
  }
  paste(left, "~", text)
}

family_options <- function(family, study) {
  if (is.function(family)) family <- family()
  if (!inherits(family, "family")) return(list(family = family)[!is.null(family)])
  # svyglm() is given quasibinomial() for the same model.
  if (!family$family %in% c("binomial", if (!is.null(study$options$sampling_weights)) "quasibinomial")) {
    refuse("`family` is binomial(), \"ordinal\" or \"multinomial\", and not ", family$family, "().")
  }
  list(family = "binomial", link = family$link)
}

# What glm() and polr() read from the outcome's type, unless an argument says otherwise.
with_habits <- function(options, outcome, chosen) {
  outcome <- plain_column(outcome)
  if (!is.null(chosen)) outcome <- outcome[chosen]
  if (is.factor(outcome)) return(with_factor_habits(options, outcome))
  is_share <- is.double(outcome) && !is.null(options[["weights"]]) && any(outcome > 0 & outcome < 1, na.rm = TRUE)
  if (is_share && is.null(options[["trials"]])) names(options)[names(options) == "weights"] <- "trials"
  options
}

with_factor_habits <- function(options, outcome) {
  levels <- levels(outcome)
  if (length(levels) > 2) levels <- levels[tabulate(outcome, length(levels)) > 0]
  is_graded <- is.ordered(outcome) && length(levels) > 2 && is.null(options[["positive"]])
  family <- or_else(options[["family"]], if (is_graded) "ordinal" else "binomial")
  habits <- switch(tolower(family[1]),
    ordinal = list(family = family, order = levels),
    binomial = list(positive = if (length(levels) == 2) levels[2])
  )
  c(options, habits[!names(habits) %in% names(options)])
}

# The rows that `subset` keeps within a design's domain, as a mask and as the library's condition.
choose_rows <- function(subset, study, recipe) {
  value <- value_in(subset, recipe$rows, recipe$scope)
  domain <- if (!all(study$domain)) study$domain
  if (is.null(value) && is.null(domain)) return(list())
  # Row numbers are those of the table that was imputed, and choose the same rows of each imputation.
  is_for_all <- is.null(study$original) || (is.logical(value) && length(value) == nrow(recipe$rows))
  mask <- as_mask(or_else(value, TRUE), if (is_for_all) recipe$rows else study$original)
  mask <- rep_len(mask, nrow(recipe$rows)) & or_else(domain, TRUE)
  is_condition <- is.null(domain) && is.logical(value) && length(value) == length(mask)
  if (is_condition && is_understood(subset, recipe, "~ I(%s)")) return(list(mask = mask, text = as_text(subset)))
  if (is_condition) return(list(mask = mask, text = backquoted(add_step(recipe, call("(", subset), "subset", value))))
  recipe$rows <- with_columns(recipe$rows, list("(chosen)" = mask))
  list(mask = mask, text = "`(chosen)`")
}

as_mask <- function(subset, rows) {
  n <- nrow(rows)
  if (is.logical(subset) && length(subset) %in% c(1, n)) return(rep_len(subset %in% TRUE, n))
  picked <- if (is.character(subset)) match(subset, row.names(rows)) else if (is.numeric(subset)) seq_len(n)[subset]
  if (is.null(picked) || anyNA(picked)) {
    refuse("`subset` must be TRUE or FALSE for each of the ", n, " rows of `data`, or give some of their numbers.")
  }
  if (anyDuplicated(picked)) refuse("`subset` names a row twice. To repeat rows, give `data = data[rows, ]`.")
  seq_len(n) %in% picked
}

update.bayeslogit <- function(object, formula., ..., newdata = NULL, evaluate = TRUE) {
  if (!missing(formula.) && is.data.frame(formula.)) return(learn_from(object, formula., ...))
  if (!is.null(newdata) && !missing(formula.)) refuse("give either a new formula or `newdata`, and not both.")
  if (!is.null(newdata)) return(learn_from(object, newdata, ...))
  call <- object$call
  if (is.null(call)) refuse("this fit did not come from one call of bayeslogit(), so call that with all the rows.")
  if (!missing(formula.)) call$formula <- stats::update(stats::formula(object), formula.)
  changes <- match.call(expand.dots = FALSE)$...
  if (any(argument_names(changes) == "")) refuse("every further argument of update() needs a name.")
  for (name in names(changes)) {
    if (!is.null(changes[[name]]) || name %in% names(call)) call[[name]] <- changes[[name]]
  }
  if (evaluate) eval(call, parent.frame()) else call
}

learn_from <- function(fit, newdata, ...) {
  rows <- new_rows(fit, newdata)
  # Row numbers chose among the first rows only.
  if ("(chosen)" %in% names(fit$rows)) rows <- with_columns(rows, list("(chosen)" = rep(TRUE, nrow(rows))))
  reply <- run_on(fit, "update", list(...), plain_rows(rows))
  fit["call"] <- list(NULL)
  if (!is.null(fit$chosen)) {
    is_chosen <- value_in(str2lang(fit$facts$subset), rows, baseenv())
    fit$chosen <- c(fit$chosen, as_mask(as.logical(is_chosen), rows))
  }
  if (!is.null(fit$rows)) fit$rows <- stacked_rows(fit$rows, rows)
  new_fit(reply, unclass(fit))
}

read_model <- function(file, data = NULL) {
  handle <- value_of(.Call(C_read_model, one_path(file)))
  fit <- new_fit(list(model = handle), list(rows = if (!is.null(data)) as_rows(data, "data")))
  if (!is.null(fit$facts$inaccuracy)) note(fit$facts$inaccuracy)
  fit
}

write_model <- function(fit, file, force = FALSE) {
  if (!inherits(fit, "bayeslogit")) refuse("`fit` must come from bayeslogit().")
  value_of(.Call(C_write_model, fit$handle, one_path(file), isTRUE(force)))
  computed <- unlist(lapply(fit$steps, function(step) if (step$role == "predictor") step$columns))
  if (length(computed) > 0) {
    note("R computed ", quoted(computed), ", which new rows for this file must hold. saveRDS() keeps their recipe.")
  }
  invisible(fit)
}
