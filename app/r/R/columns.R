# R's columns as those that the library reads: numbers, truth values, texts and factors.

is_labelled <- function(column) {
  inherits(column, "haven_labelled")
}

# SPSS keeps the codes that it declares missing, and so does haven if asked.
without_missing_codes <- function(column) {
  codes <- as.vector(unclass(column))
  range <- attr(column, "na_range")
  is_missing <- codes %in% attr(column, "na_values")
  if (!is.null(range)) is_missing <- is_missing | (!is.na(codes) & codes >= range[1] & codes <= range[2])
  if (!any(is_missing)) return(column)
  codes[is_missing] <- NA
  attributes(codes) <- attributes(column)
  codes
}

# A factor if every value has a label, and otherwise the codes. It carries the other form, for a model that needs that.
from_labelled <- function(column) {
  codes <- as.vector(unclass(column))
  labels <- attr(column, "labels", exact = TRUE)
  values <- sort(unique(codes))
  named <- or_else(names(labels), character())[match(values, labels)]
  levels <- factor(match(codes, values), seq_along(values), ifelse(is.na(named), as.character(values), named))
  if (is.character(codes)) return(levels)
  if (anyNA(named)) structure(codes, other_type = levels) else structure(levels, other_type = codes)
}

# Dates, times and durations all count in days, as they do in the program.
plain_column <- function(column) {
  if (!is.object(column) || is.factor(column)) return(column)
  if (is_labelled(column)) return(from_labelled(column))
  if (inherits(column, "POSIXt")) return(as.double(as.POSIXct(column)) / 86400)
  if (inherits(column, "difftime")) return(as.double(column, units = "days"))
  if (inherits(column, "integer64")) {
    loadNamespace("bit64")
    return(structure(suppressWarnings(as.double(column)), other_type = as.character(column)))
  }
  if (is.data.frame(column)) list() else unclass(column)
}

# Any kind of data frame as a plain one, without a copy of its columns. `argument` is its name in messages.
as_rows <- function(data, argument) {
  if (is.list(data) && !is.object(data) && !is.null(names(data))) data <- list2DF(data)
  if (!is.data.frame(data)) refuse("`", argument, "` must be a data frame, and not ", class(data)[1], ".")
  columns <- lapply(data, function(column) if (is_labelled(column)) without_missing_codes(column) else column)
  structure(columns, row.names = .row_names_info(data, 0L), class = "data.frame", argument = argument)
}

with_columns <- function(rows, columns) {
  all <- unclass(rows)
  all[names(columns)] <- columns
  structure(all, class = "data.frame")
}

plain_rows <- function(rows) {
  columns <- unclass(rows)
  columns[] <- lapply(columns, plain_column)
  structure(columns, class = "data.frame")
}

some_rows <- function(rows, chosen) {
  if (is.null(chosen) || (is.logical(chosen) && all(chosen))) return(rows)
  columns <- lapply(rows, function(column) {
    part <- if (length(dim(column)) == 2) column[chosen, , drop = FALSE] else column[chosen]
    if (is_labelled(column)) attributes(part) <- attributes(column)[names(attributes(column)) != "names"]
    part
  })
  names <- attr(rows, "row.names")[chosen]
  structure(columns, row.names = names, class = "data.frame", argument = attr(rows, "argument"))
}

# One batch after another, in the columns that both have.
stacked_rows <- function(first, second) {
  shared <- intersect(names(first), names(second))
  shared <- shared[vapply(shared, function(name) is.atomic(first[[name]]) && NCOL(first[[name]]) == 1, TRUE)]
  columns <- Map(function(old, new) {
    old <- plain_column(old)
    new <- plain_column(new)
    if (is.factor(old) || is.factor(new)) c(as.factor(old), as.factor(new)) else c(old, new)
  }, first[shared], second[shared])
  as_rows(list2DF(columns), "data")
}
