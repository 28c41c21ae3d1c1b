# The peer of ordinal outcomes: Rscript peer_ordinal.R DATA.csv
# Only the fit is timed. The answer goes to standard output.
suppressPackageStartupMessages(library(ordinal))
table <- read.csv(commandArgs(trailingOnly = TRUE)[1], colClasses = "numeric")
table$y <- ordered(table$y)
seconds <- system.time(fit <- clm(y ~ ., data = table))[["elapsed"]]
answer <- list(seconds = seconds, names = names(coef(fit)), mean = coef(fit), sd = sqrt(diag(vcov(fit))))
cat(jsonlite::toJSON(answer, auto_unbox = TRUE, digits = NA))
