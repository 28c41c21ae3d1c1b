# Times the R package beside a peer, in one session: Rscript in_r.R glm, or Rscript in_r.R rstanarm PIMA.csv
# The answer goes to standard output.
library(bayeslogit)
arguments <- commandArgs(trailingOnly = TRUE)
set.seed(1)

seconds_of <- function(work, runs = 1) {
  min(replicate(runs, {
    start <- Sys.time()
    work()
    as.double(Sys.time() - start, units = "secs")
  }))
}

# A line of the process's status, in bytes.
memory <- function(field) {
  1024 * as.double(gsub("\\D", "", grep(paste0("^", field), readLines("/proc/self/status"), value = TRUE)))
}

marginals <- function(means, covariance) {
  list(mean = unname(means), sd = unname(sqrt(diag(covariance))))
}

against_glm <- function(rows = 1e6, columns = 30) {
  table <- list2DF(stats::setNames(replicate(columns, rnorm(rows), simplify = FALSE), paste0("x", seq_len(columns))))
  table$y <- as.double(rbinom(rows, 1, plogis(Reduce(function(sum, x) sum + 0.2 * x, table, -1))))
  gc()
  cat(5, file = "/proc/self/clear_refs") # starts the peak again
  before <- memory("VmRSS")
  fit <- bayeslogit(y ~ ., table)
  copies <- (memory("VmHWM") - before) / as.double(object.size(table))
  ours <- seconds_of(function() bayeslogit(y ~ ., table), 3)
  peer <- system.time(theirs <- glm(y ~ ., binomial, table))[["elapsed"]]
  list(
    peer = peer, ours = ours, copies = copies,
    found = marginals(coef(fit), vcov(fit)), wanted = marginals(coef(theirs), vcov(theirs))
  )
}

# Each side is timed under its default prior. They are compared under one that both can state.
against_rstanarm <- function(file) {
  suppressPackageStartupMessages(loadNamespace("rstanarm"))
  options(mc.cores = as.integer(system2("nproc", stdout = TRUE)))
  table <- read.csv(file, stringsAsFactors = TRUE)
  peer <- seconds_of(function() loo(rstanarm::stan_glm(type ~ ., binomial, table, refresh = 0)))
  ours <- seconds_of(function() loo(bayeslogit(type ~ ., table)), 3)

  table[names(table) != "type"] <- lapply(table[names(table) != "type"], function(x) (x - mean(x)) / sd(x))
  wide <- rstanarm::normal(0, 10)
  theirs <- rstanarm::stan_glm(
    type ~ ., binomial, table, prior = wide, prior_intercept = wide, iter = 4000, refresh = 0
  )
  fit <- bayeslogit(type ~ ., table, prior = "normal(0, 10)", method = "ep")
  list(
    peer = peer, ours = ours,
    found = marginals(coef(fit), vcov(fit)), wanted = marginals(colMeans(as.matrix(theirs)), vcov(theirs))
  )
}

answer <- if (arguments[1] == "glm") against_glm() else against_rstanarm(arguments[2])
cat(jsonlite::toJSON(answer, auto_unbox = TRUE, digits = NA))
