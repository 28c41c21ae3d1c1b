# Survey designs and multiple imputations, as rows and the options that describe them.

study_of <- function(data) {
  if (inherits(data, "mids")) return(imputed_study(data))
  if (inherits(data, c("survey.design", "svyrep.design", "svyimputationList"))) return(survey_study(data))
  list(rows = as_rows(data, "data"))
}

imputed_study <- function(imputed) {
  stack <- mice::complete(imputed, "long")
  rows <- as_rows(stack[names(stack) != ".id"], "data")
  list(rows = rows, options = list(imputations = ".imp"), original = imputed$data)
}

survey_study <- function(design) {
  if (!identical(class(design)[1], "survey.design2") || !isFALSE(or_else(design$pps, FALSE))) {
    refuse(
      "`data` is a design of class ", class(design)[1], ". A design must come from svydesign(), with its rows in ",
      "memory, and have neither replicate weights, two phases nor `pps`."
    )
  }
  if (!is.null(design$fpc$popsize)) {
    note("the design's finite population correction is not applied, so the intervals are wider than those of svyglm().")
  }
  if (!is.null(design$postStrata)) {
    note("the calibrated weights are taken as sampling weights, so the intervals ignore what calibration gains.")
  }
  strata <- as.integer(factor(design$strata[[1]]))
  clusters <- as.integer(factor(design$cluster[[1]]))

  # subset() drops rows from a design, but the clusters that it empties still count. Each comes back as an unused row.
  first <- match(seq_len(max(strata)), strata)
  emptied <- rep(first, design$fpc$sampsize[first, 1] - tapply(clusters, strata, function(own) length(unique(own))))
  kept <- c(seq_along(strata), emptied)
  rows <- as_rows(design$variables, "data")
  if (length(emptied) > 0) rows <- as_rows(design$variables[kept, , drop = FALSE], "data")
  weights <- as.vector(1 / design$prob)
  columns <- list(
    "(weight)" = weights[kept], "(stratum)" = strata[kept],
    "(cluster)" = c(clusters, max(clusters) + seq_along(emptied))
  )
  options <- list(
    sampling_weights = "(weight)", design_strata = if (design$has.strata) "(stratum)",
    cluster = if (anyDuplicated(clusters)) "(cluster)"
  )
  list(rows = with_columns(rows, columns), options = options, domain = c(weights > 0, logical(length(emptied))))
}
