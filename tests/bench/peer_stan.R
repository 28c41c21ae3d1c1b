# The peer of `--method sample`: Rscript peer_stan.R DATA.csv OUR-SUMMARY.json PRIOR-SD ANSWER.json
# Times rstanarm at its defaults, then samples again, untimed, under our normal(0, PRIOR-SD) prior.
suppressPackageStartupMessages({
  library(rstanarm)
  library(bridgesampling)
})
options(mc.cores = as.integer(system2("nproc", stdout = TRUE)))
set.seed(1)

arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1], check.names = FALSE, colClasses = "character", strip.white = TRUE,
                  na.strings = c("", "NA", "N/A", "NaN", "null", "?"))
ours <- jsonlite::fromJSON(arguments[2])

# Our coefficients' names give the design, so both sides use the same columns and reference levels.
column_of <- function(name) {
  if (name %in% names(table)) return(as.numeric(table[[name]]))
  parts <- regmatches(name, regexec("^([^[]*)\\[(.*)\\]$", name))[[1]]
  as.numeric(table[[parts[2]]] == parts[3])
}
predictors <- setdiff(ours$coefficients$name, "(Intercept)")
design <- setNames(lapply(predictors, column_of), paste0("x", seq_along(predictors)))
design <- na.omit(data.frame(design, y = as.integer(tolower(table[[ours$target]]) == tolower(ours$positive))))
stopifnot(nrow(design) == ours$rows$used, sum(design$y) == ours$events)

draws_file <- tempfile(fileext = ".csv") # bridge_sampler reads the unconstrained draws from it.
seconds <- system.time({
  fit <- stan_glm(y ~ ., binomial, design, refresh = 0, diagnostic_file = draws_file)
  bridge_sampler(fit, silent = TRUE)
  loo(fit)
})[["elapsed"]]

# rstanarm puts its intercept's prior on the centred intercept, so a column of ones stands in for it.
# Raw columns make the posterior strongly correlated, hence the dense metric.
fit <- stan_glm(y ~ 0 + ., binomial, cbind(one = 1, design), prior = normal(0, as.numeric(arguments[3])),
                iter = 6000, warmup = 2000, refresh = 0, control = list(metric = "dense_e"))
found <- fit$stan_summary[c("one", paste0("x", seq_along(predictors))), ]
jsonlite::write_json(
  list(seconds = seconds, version = as.character(packageVersion("rstanarm")), names = c("(Intercept)", predictors),
       mean = unname(found[, "mean"]), sd = unname(found[, "sd"]), ess = min(found[, "n_eff"]),
       rhat = max(found[, "Rhat"])),
  arguments[4], auto_unbox = TRUE, digits = NA)
