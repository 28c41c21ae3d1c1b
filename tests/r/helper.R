library(bayeslogit)

example_file <- function(name) normalizePath(file.path("..", "..", "data", paste0(name, ".csv")))
example <- function(name) read.csv(example_file(name), stringsAsFactors = TRUE)
quiet <- function(code) suppressMessages(code, classes = "bayeslogit_note")
expect_refused <- function(code, words) expect_error(quiet(code), words, fixed = TRUE, class = "bayeslogit_error")

expect_near <- function(found, wanted, tolerance = 1e-6) {
  expect_identical(length(unlist(found)), length(unlist(wanted)))
  expect_lt(max(abs(unlist(found) - unlist(wanted))), tolerance)
}

births <- transform(example("birthwt"), race = factor(race, labels = c("white", "black", "other")))
housing <- MASS::housing
births_fit <- bayeslogit(low ~ lwt + race + smoke, births)
herds_fit <- bayeslogit(cbind(incidence, size - incidence) ~ period + (1 | herd), lme4::cbpp)
grades_fit <- bayeslogit(Sat ~ Infl + Cont, housing, weights = Freq)

# Under a flat prior a fit is that of glm(), so the same call to each must give the same predictions.
expect_as_glm <- function(call, newdata) {
  call <- match.call(glm, substitute(call))
  if (is.null(call$family)) call$family <- quote(binomial)
  call$control <- list(epsilon = 1e-12)
  theirs <- eval(call, parent.frame())
  call[[1]] <- quote(bayeslogit)
  call$control <- NULL
  call$prior <- "flat"
  ours <- quiet(eval(call, parent.frame()))
  expect_near(fitted(ours, predictive = "map"), fitted(theirs), 1e-5)
  expect_identical(names(fitted(ours)), names(fitted(theirs)))
  if (!missing(newdata)) expect_near(quiet(predict(ours, newdata, "link")), predict(theirs, newdata), 1e-4)
  invisible(list(ours = ours, theirs = theirs))
}
