# The parts of a multilevel model, in the shapes that lme4 gives them.

fixef.bayeslogit <- function(object, ...) {
  stats::coef(object)
}

group_terms_of <- function(fit) {
  terms <- fit$facts$group_terms
  if (nrow(terms) == 0) refuse("this fit has no group terms, such as (1 | g).")
  terms$labels <- lapply(terms$effects, function(effects) replace(effects, effects == "", "(Intercept)"))
  terms
}

ranef.bayeslogit <- function(object, level = 0.95, ...) {
  terms <- group_terms_of(object)
  tables <- Map(function(term, effects, labels) {
    table <- run_on(object, "summary", list(levels = term, level = level))$table
    figure <- function(name) {
      columns <- table[paste0(effects, ifelse(effects == "", "", "_"), name)]
      structure(as.list(columns), names = labels, row.names = make.unique(table$level), class = "data.frame")
    }
    structure(figure("mean"), sd = figure("sd"), lower = figure("lower"), upper = figure("upper"))
  }, terms$term, terms$effects, terms$labels)
  stats::setNames(tables, make.unique(terms$group))
}

# The library lists each term's sds, and then any correlations of its upper triangle.
VarCorr.bayeslogit <- function(x, sigma = 1, ...) {
  terms <- group_terms_of(x)
  sizes <- lengths(terms$effects)
  counts <- sizes + terms$correlated * choose(sizes, 2)
  means <- split(x$results$groups$mean, rep(seq_along(counts), counts))
  matrices <- Map(function(values, labels) {
    sds <- stats::setNames(values[seq_along(labels)], labels)
    upper <- matrix(0, length(sds), length(sds), dimnames = list(labels, labels))
    if (length(values) > length(sds)) upper[upper.tri(upper)] <- values[-seq_along(sds)]
    correlation <- upper + t(upper) + diag(length(sds))
    structure(correlation * outer(sds, sds), stddev = sds, correlation = correlation)
  }, means, terms$labels)
  structure(matrices, names = make.unique(terms$group), table = x$results$groups, class = "bayeslogit_varcorr")
}

as.data.frame.bayeslogit_varcorr <- function(x, ...) {
  attr(x, "table")
}

print.bayeslogit_varcorr <- function(x, digits = 3, ...) {
  print(as.data.frame(x)[c("name", "levels", "mean", "sd", "lower", "upper")], digits = digits, row.names = FALSE)
  invisible(x)
}
