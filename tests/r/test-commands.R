test_that("the methods agree with each other", {
  expect_output(print(births_fit), "odds ratio")
  expect_output(print(summary(births_fit)), "(Intercept)", fixed = TRUE)
  expect_near(sqrt(diag(vcov(births_fit))), summary(births_fit)$coefficients$sd)
  wanted <- qnorm(c(0.1, 0.9), coef(births_fit)["lwt"], sqrt(vcov(births_fit)["lwt", "lwt"]))
  expect_near(confint(births_fit, "lwt", 0.8), wanted)
  expect_near(residuals(births_fit), births$low - fitted(births_fit))
  log_odds <- predict(births_fit, type = "link", interval = TRUE)
  expect_near(plogis(log_odds$link_upper), fitted(births_fit, interval = TRUE)$p_upper)
  pdf(NULL)
  on.exit(dev.off())
  plot(births_fit)
  expect_true(all(findInterval(confint(births_fit)[-1, ], par("usr")[1:2]) == 1))
})

test_that("group terms have lme4's shapes", {
  theirs <- lme4::glmer(formula(herds_fit), lme4::cbpp, binomial)
  expect_near(fixef(herds_fit), lme4::fixef(theirs), 0.15)
  expect_identical(dimnames(ranef(herds_fit)$herd), dimnames(lme4::ranef(theirs)$herd))
  expect_near(ranef(herds_fit)$herd, lme4::ranef(theirs)$herd, 0.15)
  expect_near(attr(VarCorr(herds_fit)$herd, "stddev"), attr(lme4::VarCorr(theirs)$herd, "stddev"), 0.15)

  slopes <- bayeslogit(y ~ week + (week | ID), MASS::bacteria, method = "laplace", no_checks = TRUE)
  spreads <- as.data.frame(VarCorr(slopes))
  expect_near(VarCorr(slopes)$ID["week", "(Intercept)"], prod(spreads$mean))
  expect_named(ranef(slopes)$ID, c("(Intercept)", "week"))
  expect_refused(ranef(births_fit), "no group terms")
})

test_that("update carries a posterior on to new rows, and keeps them all", {
  odd <- seq(1, nrow(births), by = 2)
  first <- bayeslogit(low ~ pmin(lwt, 200) + race, births[odd, ], subset = age > 15)
  both <- quiet(update(first, newdata = births[-odd, ]))
  expect_identical(nobs(both), sum(births$age > 15))
  expect_length(fitted(both), nobs(both))
  expect_near(coef(both), coef(update(first, data = births)), 0.2)
  expect_identical(quiet(evidence(both))$terms$term, evidence(first)$terms$term)
  expect_refused(update(both, . ~ . + age), "one call")
})

test_that("evidence compares fits by their names, and averages a search", {
  small <- update(births_fit, . ~ . - smoke)
  compared <- evidence(small, births_fit)$models
  expect_identical(compared$model, c("births_fit", "small"))
  terms <- evidence(births_fit)$terms
  expect_near(-compared$log_bf[2], terms$log_bf[terms$term == "smoke"], 0.01)
  average <- evidence(births_fit, search = TRUE, average = TRUE)$fit
  expect_near(predict(average, births), fitted(births_fit), 0.15)
})

test_that("effects and risks are averages of predictions", {
  risk_if <- function(...) mean(quiet(predict(births_fit, transform(births, ...))))
  expect_near(risks(births_fit, at = list(smoke = 0:1))$risks$mean, c(risk_if(smoke = 0), risk_if(smoke = 1)), 0.003)
  found <- as.data.frame(quiet(effects(births_fit, lwt = 10, race = c("black", "other"))))
  wanted <- c(risk_if(lwt = lwt + 10) - risk_if(), risk_if(race = "other") - risk_if(race = "black"))
  expect_near(found$mean, wanted, 0.003)
  expect_near(risks(births_fit, over = births[1:9, -1])$risks$mean, mean(fitted(births_fit)[1:9]), 0.003)
  expect_near(risks(births_fit, by = ~race)$risks$mean, tapply(fitted(births_fit), births$race, mean), 0.003)
})

test_that("a column does not move without the terms that R computes from it", {
  fit <- bayeslogit(low ~ lwt + pmax(lwt, 130) + smoke, births)
  expect_refused(effects(fit, lwt = 10), "`lwt` cannot be moved")
  expect_refused(risks(fit, at = list(lwt = 100)), "`lwt` cannot be moved")
  expect_identical(quiet(effects(fit))$effects$column, "smoke")
})

test_that("evaluate, estimate, diagnose and report answer", {
  expect_near(evaluate(births_fit, births)$brier, mean(residuals(births_fit)^2))
  found <- estimate(births_fit, twice = ~ 2 * `race[black]`)$estimates
  expect_near(found$mean, 2 * coef(births_fit)["race[black]"], 0.01)
  set.seed(1)
  curved <- data.frame(x = rnorm(1000))
  curved$y <- rbinom(1000, 1, plogis(curved$x^2 - 1))
  expect_message(fit <- bayeslogit(y ~ x, curved), "`diagnose()`", fixed = TRUE)
  tests <- diagnose(fit)$tests
  expect_true(tests$misfit[tests$name == "shape(x)"])
  file <- tempfile(fileext = ".html")
  report(births_fit, file, title = "Births & weights")
  expect_match(readLines(file), "Births &amp; weights", all = FALSE)
})
