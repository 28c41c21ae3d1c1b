# The peer of a table with more columns than rows: Rscript peer_genes.R DATA.csv
# Only the fit is timed: ridge regression, with its penalty chosen by cross-validation.
suppressPackageStartupMessages(library(glmnet))
table <- read.csv(commandArgs(trailingOnly = TRUE)[1], colClasses = "numeric")
genes <- as.matrix(table[names(table) != "y"])
set.seed(1)
seconds <- system.time(cv.glmnet(genes, table$y, family = "binomial", alpha = 0))[["elapsed"]]
cat(jsonlite::toJSON(list(seconds = seconds), auto_unbox = TRUE, digits = NA))
