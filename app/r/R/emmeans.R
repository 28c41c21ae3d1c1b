# Estimated marginal means. Each point of the grid is a parameter, whose draws come from the library, so emmeans needs
# no model matrix. They are those of a typical group, whose effects are zero.

# The columns that vary in the grid: those of the terms, but not those that only name a group.
grid_columns <- function(fit) {
  terms <- summands(stats::formula(fit)[[3]])$terms
  variables <- lapply(terms, function(term) {
    is_group <- function_name(term) == "(" && function_name(term[[2]]) %in% c("|", "||")
    all.vars(if (is_group) term[[2]][[2]] else term)
  })
  intersect(c(unlist(variables), all.vars(fit$call[["offset"]])), names(training_rows(fit)))
}

recover_data.bayeslogit <- function(object, data = NULL, ...) {
  columns <- grid_columns(object)
  rows <- if (is.null(data)) used_rows(object) else as_rows(data, "data")
  grid <- lapply(stats::setNames(nm = columns), function(name) {
    column <- rows[[name]]
    if (is_labelled(column)) column <- `attr<-`(from_labelled(column), "other_type", NULL)
    if (name %in% object$facts$categorical && !is.logical(column)) factor(column) else column
  })
  terms <- stats::terms(stats::reformulate(c("1", if (length(columns) > 0) paste0("`", columns, "`"))))
  grid <- list2DF(c(grid, list("(weights)" = row_weights(object, rows))))
  structure(
    grid[stats::complete.cases(grid), , drop = FALSE],
    call = call("bayeslogit", stats::formula(object)), terms = terms, predictors = columns, responses = character()
  )
}

# The grid holds a number at its mean, from which a term such as factor(round(x)) may make a level that no row has.
grid_rows <- function(fit, grid) {
  rows <- new_rows(fit, grid)
  for (name in intersect(fit$facts$categorical, unlist(lapply(fit$steps, `[[`, "columns")))) {
    unseen <- setdiff(as.character(rows[[name]]), as.character(fit$rows[[name]]))
    if (length(unseen) > 0) {
      refuse("the grid gives `", name, "` the new level ", unseen[1], ". Choose its variables' values with `at`.")
    }
  }
  rows
}

emm_basis.bayeslogit <- function(object, trms, xlev, grid, mode = NULL, ...) {
  is_ordinal <- object$facts$family == "ordinal"
  mode <- match.arg(mode, c(if (is_ordinal || !has_classes(object)) "latent", "prob"))
  p <- drawn_probabilities(object, grid_rows(object, grid), re.form = NA)
  if (anyNA(p)) refuse("the fit has no prediction for some points of the grid. Choose others with `at`.")
  link <- link_of(object)
  misc <- list()
  if (mode == "prob") {
    draws <- matrix(p, nrow(p))
    misc$estName <- "prob"
    if (has_classes(object)) misc$ylevs <- stats::setNames(list(object$facts$labels), object$facts$target)
  } else if (is_ordinal) {
    # As for polr(), the latent scale is centred at the mean of the thresholds.
    below <- lapply(seq_len(dim(p)[3] - 1), function(k) link(rowSums(p[, , seq_len(k), drop = FALSE], dims = 2)))
    draws <- -Reduce(`+`, below) / length(below)
  } else {
    draws <- link(p)
    misc <- emmeans::.std.link.labels(stats::binomial(object$facts$link), misc)
  }
  draws <- unname(draws)
  list(
    X = diag(ncol(draws)), bhat = colMeans(draws), nbasis = matrix(NA), V = stats::cov(draws),
    dffun = function(k, dfargs) Inf, dfargs = list(), misc = misc, post.beta = draws
  )
}
