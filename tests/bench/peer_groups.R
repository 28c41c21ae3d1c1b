# The peers of group terms: Rscript peer_groups.R glmmTMB|clmm|stan_glmer DATA.csv FORMULA ANSWER.json
# Only the fit is timed. `Rscript peer_groups.R verbagg DATA.csv` writes lme4's table of that name.
arguments <- commandArgs(trailingOnly = TRUE)
if (arguments[1] == "verbagg") {
  write.csv(lme4::VerbAgg, arguments[2], row.names = FALSE)
  quit()
}
table <- read.csv(arguments[2], stringsAsFactors = TRUE)
formula <- as.formula(arguments[3])
# We take the rarer of two labels for the event.
outcome <- all.vars(formula)[1]
if (is.factor(table[[outcome]])) table[[outcome]] <- table[[outcome]] == names(which.min(table(table[[outcome]])))

if (arguments[1] == "glmmTMB") {
  suppressPackageStartupMessages(library(glmmTMB))
  seconds <- system.time(fit <- glmmTMB(formula, table, binomial))[["elapsed"]]
  variances <- VarCorr(fit)$cond
} else if (arguments[1] == "clmm") {
  suppressPackageStartupMessages(library(ordinal))
  table[[outcome]] <- ordered(table[[outcome]])
  seconds <- system.time(fit <- clmm(formula, data = table))[["elapsed"]]
  variances <- VarCorr(fit)
} else {
  suppressPackageStartupMessages(library(rstanarm))
  cores <- as.integer(system2("nproc", stdout = TRUE))
  seconds <- system.time(fit <- stan_glmer(formula, table, binomial, cores = cores, refresh = 0, seed = 1))[["elapsed"]]
  variances <- VarCorr(fit)
}
sds <- lapply(variances, function(variance) sqrt(variance[1, 1]))
jsonlite::write_json(list(seconds = seconds, sds = sds), arguments[4], auto_unbox = TRUE, digits = NA)
