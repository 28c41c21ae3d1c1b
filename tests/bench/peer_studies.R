# The peers of survey designs and of multiple imputation. Reading is not timed. The answer goes to standard output.
#   Rscript peer_studies.R svyglm DATA.csv
#   Rscript peer_studies.R titanic3 DATA.csv      writes that file
#   Rscript peer_studies.R smcfcs DATA.csv COUNT
arguments <- commandArgs(trailingOnly = TRUE)
answer <- function(seconds, fit) {
  fields <- list(seconds = seconds[["elapsed"]], names = names(coef(fit)), mean = coef(fit), sd = sqrt(diag(vcov(fit))))
  cat(jsonlite::toJSON(fields, auto_unbox = TRUE, digits = NA))
}

if (arguments[1] == "titanic3") {
  table <- with(carData::TitanicSurvival, data.frame(
    survived = +(survived == "yes"), male = +(sex == "male"), second = +(passengerClass == "2nd"),
    third = +(passengerClass == "3rd"), age = age
  ))
  write.csv(table, arguments[2], row.names = FALSE)
} else if (arguments[1] == "svyglm") {
  suppressPackageStartupMessages(library(survey))
  table <- read.csv(arguments[2], colClasses = "numeric")
  formula <- reformulate(grep("^x", names(table), value = TRUE), "y")
  seconds <- system.time({
    design <- svydesign(~psu, strata = ~stratum, weights = ~weight, nest = TRUE, data = table)
    fit <- svyglm(formula, design, family = quasibinomial, control = glm.control(epsilon = 1e-10))
  })
  answer(seconds, fit)
} else {
  table <- read.csv(arguments[2])
  formula <- "survived ~ male + second + third + age"
  set.seed(1)
  seconds <- system.time({
    capture.output(made <- smcfcs::smcfcs(
      table, "logistic", formula, ifelse(names(table) == "age", "norm", ""), m = as.integer(arguments[3])
    ))
    fit <- mitools::MIcombine(lapply(made$impDatasets, function(one) glm(as.formula(formula), binomial, one)))
  })
  answer(seconds, fit)
}
