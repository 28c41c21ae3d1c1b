# The peer of smooths: Rscript peer_smooths.R DATA.csv
# Only the fit is timed. It has our knots' number and kind, and two threads. The answer goes to standard output.
suppressPackageStartupMessages(library(mgcv))
table <- read.csv(commandArgs(trailingOnly = TRUE)[1], colClasses = "numeric")
model <- y ~ s(x0, bs = "cr", k = 16) + s(x1, bs = "cr", k = 16) + s(x2, bs = "cr", k = 16)
seconds <- system.time(fit <- bam(model, binomial, table, nthreads = 2))[["elapsed"]]
first <- predict(fit, head(table, 1000), se.fit = TRUE)
answer <- list(seconds = seconds, mean = as.vector(first$fit), sd = as.vector(first$se.fit))
cat(jsonlite::toJSON(answer, auto_unbox = TRUE, digits = NA))
