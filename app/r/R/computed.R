# Columns that R computes for the library, in a way that can be repeated for new rows.

value_in <- function(expression, rows, scope) {
  tryCatch(eval(expression, rows, scope), error = function(error) {
    refuse("cannot compute `", deparse1(expression), "` in `", attr(rows, "argument"), "`: ", conditionMessage(error))
  })
}

function_name <- function(expression) {
  if (is.call(expression) && is.name(expression[[1]])) as.character(expression[[1]]) else ""
}

is_summary <- function(value, rows) {
  is.atomic(value) && length(value) > 0 && NROW(value) != nrow(rows)
}

is_bare_factor <- function(expression) {
  function_name(expression) %in% c("factor", "as.factor") && length(expression) == 2
}

# Fixes what an expression learns from the training rows: the value of mean(x), the centre of scale(x), the knots of
# ns(x, 3), or the levels behind as.integer(factor(g)).
frozen <- function(expression, rows, scope, is_whole = TRUE) {
  if (!is.call(expression) || function_name(expression) %in% c("function", "~", "$", "@", "::", "quote", "with")) {
    return(expression)
  }
  value <- tryCatch(suppressWarnings(eval(expression, rows, scope)), error = function(error) NULL)
  if (!is_whole && is_summary(value, rows)) return(value)
  for (i in seq_along(expression)[-1]) {
    if (is.call(expression[[i]])) expression[[i]] <- frozen(expression[[i]], rows, scope, FALSE)
  }
  if (!is_whole && is_bare_factor(expression)) return(call("factor", expression[[2]], levels = levels(value)))
  if (is.null(value)) expression else stats::makepredictcall(value, expression)
}

are_alike <- function(first, second) {
  comparable <- function(x) if (is.factor(x)) as.character(x) else as.vector(unclass(x))
  (all(is.na(first)) && all(is.na(second))) || isTRUE(all.equal(comparable(first), comparable(second)))
}

# The rows that a function which fills gaps or caps extremes would change.
unusual_rows <- function(column) {
  if (!is.atomic(column) || !is.null(dim(column))) return(NULL)
  extremes <- if (is.numeric(column)) c(which.min(unclass(column)), which.max(unclass(column)))
  c(if (anyNA(column)) which.max(is.na(column)), extremes)
}

# Whether some rows on their own get the values that they have among all the rows. Those of rank(x) do not.
is_repeatable <- function(expression, value, rows, scope) {
  n <- nrow(rows)
  singles <- unique(c(ceiling(n / 3), n, unlist(lapply(rows, unusual_rows))))
  all(vapply(c(list(unique(round(seq(1, n, length.out = 7)))), singles), function(chosen) {
    alone <- tryCatch(suppressWarnings(eval(expression, some_rows(rows, chosen), scope)), error = function(error) NULL)
    among <- if (is.matrix(value)) value[chosen, ] else value[chosen]
    is.null(alone) || are_alike(alone, among)
  }, TRUE))
}

# The user's own variables and functions that an expression names, as they are now. A loop may change them later, and
# saveRDS() does not keep those of the workspace.
captured <- function(expression, sources, scope) {
  look_up <- function(names, mode) lapply(stats::setNames(nm = names), get0, scope, mode)
  variables <- look_up(setdiff(all.vars(expression), sources), "any")
  functions <- look_up(setdiff(all.names(expression), all.vars(expression)), "function")
  is_own <- function(value) {
    if (is.function(value)) !is.primitive(value) && !isNamespace(environment(value)) else !is.null(value)
  }
  Filter(is_own, c(variables, functions))
}

# A matrix, such as a spline's basis, gives a column for each of its own.
as_columns <- function(value, name) {
  if (!is.matrix(value)) return(stats::setNames(list(value), name))
  ends <- if (ncol(value) == 1) "" else colnames(value)
  if (is.null(ends) || anyDuplicated(ends)) ends <- seq_len(ncol(value))
  stats::setNames(lapply(seq_len(ncol(value)), function(j) as.vector(unclass(value)[, j])), paste0(name, ends))
}

# A recipe is an environment that holds the training `rows`, the `scope` of the formula, and the `steps` that compute
# columns.
new_recipe <- function(rows, scope) {
  list2env(list(rows = rows, scope = scope, steps = list()))
}

# Adds the expression's value to the rows, and returns the names of the new columns.
add_step <- function(recipe, expression, role, value = value_in(expression, recipe$rows, recipe$scope)) {
  name <- chartr("`", "'", deparse1(expression, backtick = is.call(expression)))
  if (!is.null(recipe$steps[[name]]) && role != "predictor") return(recipe$steps[[name]]$columns)
  rows <- recipe$rows
  if (NROW(value) != nrow(rows)) {
    refuse("`", name, "` has ", NROW(value), " values, where `data` has ", nrow(rows), " rows.")
  }
  sources <- intersect(all.vars(expression), names(rows))
  fixed <- frozen(expression, rows[sources], recipe$scope)
  columns <- as_columns(value, name)
  if (is.null(recipe$steps[[name]]) && is.call(expression) && any(names(columns) %in% names(rows))) {
    refuse("`data` has a column named `", name, "`. Put that name in backquotes to use it, or rename the column.")
  }
  repeats <- length(sources) > 0 && is_repeatable(fixed, value, rows[sources], recipe$scope)
  recipe$steps[[name]] <- list(
    name = name, expression = fixed, role = role, sources = sources, columns = names(columns),
    repeats = repeats, captured = if (repeats) captured(fixed, sources, recipe$scope),
    factors = lapply(Filter(is.factor, rows[sources]), `[`, 0)
  )
  recipe$rows <- with_columns(rows, columns)
  names(columns)
}

# New rows, with the columns that the fit's training computed. All but the predictors' are made only where they can be.
new_rows <- function(fit, data, argument = "newdata") {
  rows <- as_rows(data, argument)
  for (name in intersect(names(fit$value_labels), names(rows))) {
    if (is.numeric(rows[[name]]) && !is.object(rows[[name]])) {
      labelled <- structure(rows[[name]], labels = fit$value_labels[[name]], class = "haven_labelled")
      rows <- with_columns(rows, stats::setNames(list(labelled), name))
    }
  }
  for (step in fit$steps) rows <- with_columns(rows, repeated_step(step, rows, environment(fit$formula)))
  rows
}

# A step may use a factor's codes or order, as as.integer(g) and grade > "mild" do, so new rows get training's levels.
repeated_value <- function(step, rows, scope) {
  scope <- list2env(as.list(step$captured), parent = scope)
  rows <- structure(rows[step$sources], argument = attr(rows, "argument"))
  texts <- lapply(rows[names(step$factors)], function(column) as.character(plain_column(column)))
  unseen <- Map(function(text, trained) setdiff(text, c(levels(trained), NA)), texts, step$factors)
  value_with <- function(arrange) {
    factors <- Map(function(text, trained, new) {
      factor(text, arrange(levels(trained), new), exclude = NULL, ordered = is.ordered(trained))
    }, texts, step$factors, unseen)
    value_in(step$expression, with_columns(rows, factors), scope)
  }
  value <- value_with(c)
  if (any(lengths(unseen) > 0) && !are_alike(value, value_with(function(old, new) c(new, old)))) {
    refuse(
      "`", step$name, "` depends on the order of the levels, and `", attr(rows, "argument"), "` has one that training ",
      "did not: ", quoted(unlist(unseen)[1]), ". Correct it, or set it to NA."
    )
  }
  value
}

repeated_step <- function(step, rows, scope) {
  lacking <- setdiff(step$sources, names(rows))
  if (step$repeats && length(lacking) == 0) {
    return(stats::setNames(as_columns(repeated_value(step, rows, scope), step$name), step$columns))
  }
  if (step$role != "predictor" || all(step$columns %in% names(rows))) return(list())
  argument <- attr(rows, "argument")
  if (length(lacking) > 0) refuse("`", argument, "` lacks ", quoted(lacking), ", which `", step$name, "` needs.")
  refuse(
    "`", step$name, "` cannot be computed for `", argument, "` as it was in training, since a row's value depends on ",
    "more than that row. Make it a column of both tables, or write out its constants, such as the breaks of cut()."
  )
}
