# An R formula as the library's. What the library understands goes to it as written, so that the model's file knows it
# too. R computes the rest, and the formula then names those columns.

backquoted <- function(names) {
  is_plain <- grepl("^[A-Za-z][A-Za-z0-9._]*$", names) & make.names(names) == names
  ifelse(is_plain, names, ifelse(grepl("`", names, fixed = TRUE), paste0("\"", names, "\""), paste0("`", names, "`")))
}

as_text <- function(expression) {
  deparse1(expression, backtick = TRUE)
}

in_parentheses <- function(terms) {
  if (length(terms) == 1) terms else paste0("(", paste(terms, collapse = " + "), ")")
}

# The terms of a + b - c with their signs. It loops, since a formula may have thousands.
summands <- function(expression) {
  terms <- list()
  signs <- character()
  repeat {
    sign <- function_name(expression)
    is_sum <- sign %in% c("+", "-")
    terms[[length(terms) + 1]] <- if (is_sum) expression[[length(expression)]] else expression
    signs[length(terms)] <- if (is_sum) sign else "+"
    if (!is_sum || length(expression) == 2) return(list(terms = rev(terms), signs = rev(signs)))
    expression <- expression[[2]]
  }
}

# Whether the library would compute it as R does. `pattern` places it in a formula.
is_understood <- function(expression, recipe, pattern = "~ %s") {
  variables <- setdiff(all.vars(expression), c("pi", "T"))
  is_plain <- function(column) {
    is.atomic(column) && is.null(dim(column)) && (!is.object(column) || identical(class(column), "factor"))
  }
  length(variables) > 0 && all(variables %in% names(recipe$rows)) &&
    all(vapply(recipe$rows[variables], is_plain, TRUE)) &&
    value_of(.Call(C_is_understood, sprintf(pattern, as_text(expression)), variables))
}

# The columns that hold an expression's value.
columns_for <- function(expression, recipe, role) {
  name <- if (is.name(expression)) as.character(expression) else ""
  if (name %in% names(recipe$rows) && !is.matrix(recipe$rows[[name]])) return(name)
  if (is.name(expression) && !name %in% names(recipe$rows)) {
    # The library's own error suggests a name.
    if (is.null(get0(name, recipe$scope)) || is.function(get0(name, recipe$scope))) return(name)
  }
  add_step(recipe, expression, role)
}

# These have no meaning in R, or another one, so R computes only their first argument.
library_functions <- c("s", "spline", "bins", "offset", "strata")

term_text <- function(term, recipe) {
  name <- function_name(term)
  if (is.numeric(term)) return(as_text(term))
  if (identical(term, quote(.))) return(if (is.null(recipe$dot)) "." else in_parentheses(backquoted(recipe$dot)))
  if (name %in% c("+", "-")) return(sum_text(summands(term), recipe))
  if (name == "(") return(paste0("(", term_text(term[[2]], recipe), ")"))
  if (name == "^") return(power_text(term, recipe))
  if (name %in% c("*", ":", "/", "|", "||", "%in%")) {
    return(paste(term_text(term[[2]], recipe), name, term_text(term[[3]], recipe)))
  }
  if (is.call(term) && is_understood(term, recipe)) return(as_text(term))
  if (name %in% library_functions) library_call_text(term, recipe) else computed_text(term, recipe)
}

computed_text <- function(term, recipe) {
  columns <- columns_for(term, recipe, "predictor")
  recipe$bases <- c(recipe$bases, if (length(columns) > 1) as_text(term))
  in_parentheses(backquoted(columns))
}

library_call_text <- function(term, recipe) {
  for (i in seq_along(term)[-1]) {
    if (i == 2 || function_name(term) == "strata") {
      if (is_understood(term[[i]], recipe, "~ I(%s)")) next
      column <- columns_for(term[[i]], recipe, "predictor")
      if (length(column) > 1) refuse(function_name(term), "() takes one column, and not the matrix in ", as_text(term))
      term[[i]] <- as.name(column)
    } else if (!any(all.vars(term[[i]]) %in% names(recipe$rows))) {
      term[[i]] <- value_in(term[[i]], recipe$rows, recipe$scope)
    }
  }
  as_text(term)
}

# The columns of one basis must not be crossed with each other, so R multiplies such a power out.
power_text <- function(term, recipe) {
  recipe$bases <- NULL
  base <- term_text(term[[2]], recipe)
  if (is.null(recipe$bases)) return(paste0(base, "^", as_text(term[[3]])))
  labels <- attr(stats::terms(stats::as.formula(call("~", term)), data = recipe$rows[recipe$dot]), "term.labels")
  paste0("(", term_text(str2lang(paste(labels, collapse = " + ")), recipe), ")")
}

sum_text <- function(parts, recipe) {
  texts <- vapply(parts$terms, term_text, "", recipe)
  sub("^[+] ", "", paste(parts$signs, texts, collapse = " "))
}

# R adds up all the offsets, and the library takes one.
with_one_offset <- function(parts, offset) {
  is_offset <- vapply(parts$terms, function_name, "") == "offset" & parts$signs == "+"
  offsets <- c(lapply(parts$terms[is_offset], `[[`, 2), offset)
  if (length(offsets) == 0) return(parts)
  total <- call("offset", Reduce(function(a, b) call("+", a, b), offsets))
  list(terms = c(parts$terms[!is_offset], total), signs = c(parts$signs[!is_offset], "+"))
}

# Its text, and its column unless it is counts or a condition.
outcome_of <- function(left, recipe) {
  if (function_name(left) %in% c("cbind", "I") && is_understood(left, recipe, "%s ~ 1")) {
    return(list(text = as_text(left)))
  }
  columns <- columns_for(left, recipe, "outcome")
  if (length(columns) == 1) return(list(text = backquoted(columns), column = columns))
  if (length(columns) != 2) refuse("an outcome of counts has two columns, as in cbind(events, non_events).")
  list(text = paste0("cbind(", paste(backquoted(columns), collapse = ", "), ")"))
}

# The columns that stand for offsets, matched sets and groups, which the dot leaves out.
columns_with_roles <- function(parts) {
  unlist(lapply(parts$terms, function(term) {
    if (function_name(term) %in% c("offset", "strata")) return(all.vars(term))
    if (function_name(term) == "(" && function_name(term[[2]]) %in% c("|", "||")) all.vars(term[[2]][[3]])
  }))
}

written_out <- function(formula, dot) {
  if (!"." %in% all.vars(formula[[3]])) return(formula)
  terms <- Reduce(function(a, b) call("+", a, b), if (length(dot) > 0) lapply(dot, as.name) else list(1))
  formula[[3]] <- do.call(substitute, list(formula[[3]], list(. = terms)))
  formula
}
