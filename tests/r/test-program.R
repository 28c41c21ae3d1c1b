# The package and the program give the same numbers, and share their files.

program <- function(...) {
  output <- system2(Sys.getenv("BAYESLOGIT_PROGRAM"), shQuote(c(...)), stdout = TRUE, stderr = FALSE)
  expect_null(attr(output, "status"))
  output
}

expect_same_model <- function(fit, file, ...) {
  theirs <- tempfile(fileext = ".json")
  program("train", file, "-o", theirs, ...)
  table <- read.csv(text = program("summary", theirs, "--csv"))
  expect_identical(names(coef(fit)), table$name)
  expect_near(summary(fit)$coefficients[c("mean", "sd", "lower", "upper")], table[c("mean", "sd", "lower", "upper")])

  rows <- read.csv(file)
  ours <- tempfile(fileext = ".json")
  write_model(fit, ours)
  wanted <- quiet(predict(fit, rows, interval = TRUE))
  expect_near(read.csv(text = program("predict", file, "-m", ours), check.names = FALSE)[names(wanted)], wanted)
  expect_near(quiet(predict(read_model(theirs), rows, interval = TRUE)), wanted)
  invisible(theirs)
}

test_that("the versions agree", {
  expect_identical(program("--version"), paste("bayeslogit", packageVersion("bayeslogit")))
})

test_that("a plain model agrees, and one from a file finds its rows", {
  fit <- bayeslogit(type ~ ., example("pima"))
  file <- expect_same_model(fit, example_file("pima"))
  expect_near(evidence(read_model(file))$terms$log_bf, evidence(fit)$terms$log_bf)
  expect_near(loo(read_model(file))$pointwise[, "elpd_loo"], loo(fit)$pointwise[, "elpd_loo"])
  expect_near(residuals(read_model(file, example("pima"))), residuals(fit))
  expect_setequal(all.vars(formula(read_model(file))), names(example("pima")))
  expect_refused(fitted(read_model(file)), "holds no rows")
})

test_that("a multilevel model agrees", {
  fit <- bayeslogit(outcome ~ treatment * time + (1 | patientID), example("toenail"))
  formula <- "outcome ~ treatment * time + (1 | patientID)"
  expect_same_model(fit, example_file("toenail"), "-f", formula, "--positive", "none or mild")
})

test_that("an ordinal model agrees", {
  expect_same_model(
    bayeslogit(Sat ~ Cont, housing, weights = Freq), example_file("housing"),
    "-f", "Sat ~ Cont", "--weights", "Freq", "--family", "ordinal", "--order", "Low,Medium,High", "--ref", "Cont=Low"
  )
})

test_that("a survey model agrees", {
  data(api, package = "survey", envir = environment())
  file <- tempfile(fileext = ".csv")
  write.csv(apiclus1[c("sch.wide", "ell", "meals", "dnum", "pw")], file, row.names = FALSE)
  design <- survey::svydesign(~dnum, weights = ~pw, data = read.csv(file, stringsAsFactors = TRUE))
  expect_same_model(
    quiet(bayeslogit(sch.wide ~ ell + meals, design)), file,
    "-f", "sch.wide ~ ell + meals", "--sampling-weights", "pw", "--cluster", "dnum"
  )
})

test_that("a file that is no model is neither read nor replaced", {
  file <- tempfile()
  writeLines("my notes", file)
  expect_error(read_model(file), class = "bayeslogit_error")
  expect_refused(write_model(births_fit, file), "`force = TRUE`")
  expect_identical(readLines(file), "my notes")
})
