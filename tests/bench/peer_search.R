# The peer of `evidence --search`: Rscript peer_search.R DATA.csv REQUEST.json ANSWER.json
# Times a loop of glm.fit over the subsets asked for. Then, untimed, finds each one's Laplace evidence under our
# default prior, from that prior's definition.
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1], check.names = FALSE)
request <- jsonlite::fromJSON(arguments[2], simplifyVector = FALSE)
y <- as.numeric(as.character(table[[request$target]]) == request$positive)
terms <- unlist(request$terms)
subsets <- lapply(request$subsets, function(subset) match(unlist(subset), terms))
for (name in unlist(request$categorical)) table[[name]] <- factor(table[[name]])

design <- model.matrix(~ ., table[terms])
columns <- lapply(subsets, function(subset) which(attr(design, "assign") %in% c(0, subset)))
family <- binomial()
seconds <- min(replicate(2, system.time(
  for (chosen in columns) glm.fit(design[, chosen, drop = FALSE], y, family = family)
)[["elapsed"]]))

basis_of <- function(x) {
  if (is.factor(x)) return(scale(model.matrix(~ 0 + x), scale = FALSE) / sqrt(2))
  (x - mean(x)) / if (length(unique(x)) == 2) diff(range(x)) else 2 * sqrt(mean((x - mean(x))^2))
}
bases <- lapply(table[terms], basis_of)

log_evidence <- function(subset) {
  features <- do.call(cbind, c(list(rep(5, length(y))), lapply(bases[subset], `*`, 1.5)))
  w <- numeric(ncol(features)) # standard normal beforehand
  repeat {
    p <- plogis(drop(features %*% w))
    curvature <- crossprod(features * sqrt(p * (1 - p))) + diag(length(w))
    step <- drop(solve(curvature, crossprod(features, y - p) - w))
    if (max(abs(step)) < 1e-10) break
    w <- w + step
  }
  sum(dbinom(y, 1, p, log = TRUE)) - sum(w^2) / 2 - determinant(curvature)$modulus[[1]] / 2
}
jsonlite::write_json(list(seconds = seconds, log_evidence = vapply(subsets, log_evidence, 0)), arguments[3],
                     auto_unbox = TRUE, digits = NA)
