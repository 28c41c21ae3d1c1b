# Each of these runs against the real package.

test_that("posterior and bayesplot get the posterior's draws", {
  found <- posterior::summarise_draws(posterior::as_draws_df(births_fit), "mean", "sd")
  sds <- sqrt(diag(vcov(births_fit)))
  expect_near(c((as.double(found$mean) - coef(births_fit)) / sds, as.double(found$sd) / sds), rep(0:1, each = 5), 0.06)
  expect_true("sd(herd)" %in% posterior::variables(posterior::as_draws(herds_fit)))
  expect_near(bayesplot::mcmc_intervals_data(births_fit, "smoke")$m, coef(births_fit)["smoke"], 0.03)
  expect_equal(bayesplot::pp_check(births_fit, draws = 20)$data$y_obs, as.vector(table(births$low)), ignore_attr = TRUE)
  expect_near(posterior_interval(births_fit), confint(births_fit, level = 0.9))
})

test_that("rstantools gets the draws of each family", {
  design <- model.matrix(~ lwt + race + smoke, births)
  expect_near(rstantools::posterior_linpred(births_fit, draws = 50), as.matrix(births_fit, draws = 50) %*% t(design))
  set.seed(1)
  for (fit in list(births_fit, herds_fit, grades_fit, update(grades_fit, family = "multinomial"))) {
    expect_near(colMeans(rstantools::posterior_epred(fit, draws = 1501)), fitted(fit), 0.01)
  }
  expect_near(colMeans(rstantools::posterior_predict(herds_fit)) / lme4::cbpp$size, fitted(herds_fit), 0.02)
  expect_near(colMeans(rstantools::posterior_predict(grades_fit) == 2), fitted(grades_fit)[, 2], 0.03)
  typical <- rstantools::posterior_linpred(herds_fit, newdata = data.frame(period = "1"), re.form = NA)
  expect_near(c(mean(typical), sd(typical)), summary(herds_fit)$coefficients[1, c("mean", "sd")], 0.02)
})

test_that("a new group's grades are drawn with its effect", {
  fit <- quiet(bayeslogit(Sat ~ Infl + (1 | Type), housing, weights = Freq, method = "laplace", no_checks = TRUE))
  new <- data.frame(Infl = "High", Type = c("Tower", "Villa"))
  draws <- quiet(rstantools::posterior_epred(fit, new))
  wanted <- quiet(predict(fit, new, interval = TRUE, level = 0.8))
  expect_near(apply(draws[, , "High"], 2, quantile, 0.1), wanted[["p_lower[High]"]], 0.02)
})

test_that("log_lik is the density of what was observed", {
  p <- rstantools::posterior_epred(herds_fit, draws = 3)
  wanted <- with(lme4::cbpp, dbinom(incidence, size, p[2, ], log = TRUE))
  expect_near(rstantools::log_lik(herds_fit, draws = 3)[2, ], wanted)
  p <- rstantools::posterior_epred(grades_fit, draws = 3)[2, , ]
  expect_near(rstantools::log_lik(grades_fit, draws = 3)[2, ], housing$Freq * log(p[cbind(1:72, housing$Sat)]))
})

test_that("loo agrees with importance sampling, row by row", {
  rows <- housing[rep(1:72, housing$Freq), ][seq(1, 1681, by = 8), ]
  shuffled <- transform(births, lwt = replace(lwt, 5, NA))[order(births$age), ]
  fits <- list(quiet(update(births_fit, data = shuffled, method = "ep")), bayeslogit(Sat ~ Infl, rows))
  for (fit in fits) {
    theirs <- loo::loo(rstantools::log_lik(fit), r_eff = rep(1, nobs(fit)))
    expect_near(loo(fit)$pointwise[, 1:2], theirs$pointwise[, c("elpd_loo", "p_loo")], 0.03)
  }
  for (fit in list(herds_fit, grades_fit, bayeslogit(case ~ induced + strata(stratum), infert))) {
    expect_near(loo::loo(fit)$estimates["elpd_loo", ], summary(fit)$loo[c("elpd", "elpd_se")], 0.05)
  }
})

test_that("loo_compare agrees with evidence", {
  small <- update(births_fit, . ~ . - smoke)
  compared <- loo::loo_compare(loo(small), loo(births_fit))
  expect_identical(rownames(compared), c("births_fit", "small"))
  expect_near(compared[2, 1:2], evidence(small, births_fit)$models[2, c("elpd_diff", "elpd_diff_se")])
  expect_equal(loo_compare(small, births_fit), compared)
})

test_that("broom gets tidy tables", {
  tidied <- broom::tidy(births_fit, conf.int = TRUE, conf.level = 0.8, exponentiate = TRUE)
  expect_near(tidied[c("conf.low", "conf.high")], exp(confint(births_fit, level = 0.8)))
  expect_identical(broom::tidy(herds_fit, effects = "ran_pars")$term, "sd(herd)")
  expect_near(broom::glance(births_fit)$elpd_loo, loo(births_fit)$estimates[1, 1])
  expect_near(with(broom::augment(births_fit), .fitted + .resid), births$low)
  expect_near(broom::augment(grades_fit, newdata = housing[1:2, ])[[".fitted[Low]"]], fitted(grades_fit)[1:2, "Low"])
})

test_that("emmeans agrees with its results for glm and polr", {
  # The first figure after the grid's columns is the estimate, whatever its name.
  means <- function(fit, specs, ...) summary(emmeans::emmeans(fit, specs, ...))[[length(all.vars(specs)) + 1]]
  formula <- low ~ log(lwt) + race + factor(smoke)
  ours <- bayeslogit(formula, births, prior = "flat")
  theirs <- glm(formula, binomial, births)
  expect_near(means(ours, ~race), means(theirs, ~race), 0.03)
  expect_near(means(ours, ~smoke, type = "response"), means(theirs, ~smoke, type = "response"), 0.01)
  theirs <- MASS::polr(Sat ~ Infl + Cont, housing, Freq, Hess = TRUE)
  expect_near(means(grades_fit, ~Infl), means(theirs, ~Infl), 0.02)
  expect_near(means(grades_fit, ~ Sat | Infl, mode = "prob"), means(theirs, ~ Sat | Infl, mode = "prob"), 0.01)
  expect_near(means(herds_fit, ~period)[1], coef(herds_fit)[1], 0.03)
})

test_that("a survey design gives the estimates of svyglm, in a domain too", {
  data(api, package = "survey", envir = environment())
  clustered <- survey::svydesign(~ dnum + snum, weights = ~pw, data = apiclus2)
  stratified <- survey::svydesign(~1, strata = ~stype, weights = ~pw, data = apistrat)
  for (design in list(clustered, subset(clustered, meals > 20), subset(stratified, ell > 5))) {
    ours <- quiet(bayeslogit(sch.wide ~ ell + meals, design, prior = "flat"))
    theirs <- survey::svyglm(sch.wide ~ ell + meals, design, family = quasibinomial, epsilon = 1e-12)
    expect_near(summary(ours)$coefficients[c("mean", "sd")], coef(summary(theirs))[, 1:2], 1e-5)
    expect_length(fitted(ours), nobs(theirs))
  }
  named <- quiet(bayeslogit(sch.wide ~ ell, apiclus2, sampling_weights = pw, cluster = ~dnum))
  expect_near(vcov(named), vcov(quiet(bayeslogit(sch.wide ~ ell, clustered))))
  expect_refused(bayeslogit(sch.wide ~ ell, survey::as.svrepdesign(stratified)), "replicate weights")
  expect_message(bayeslogit(sch.wide ~ ell, survey::svydesign(~1, fpc = ~fpc, data = apisrs)), "finite population")
})

test_that("the imputations of mice are pooled as mice pools them", {
  gappy <- transform(births[c("low", "lwt", "smoke")], lwt = replace(lwt, seq(1, 189, by = 4), NA))
  imputed <- mice::mice(gappy, m = 4, maxit = 1, seed = 1, printFlag = FALSE)
  ours <- quiet(bayeslogit(low ~ ., imputed, prior = "flat"))
  theirs <- summary(mice::pool(with(imputed, glm(low ~ lwt + smoke, binomial))))
  expect_near(summary(ours)$coefficients[c("mean", "sd")], theirs[c("estimate", "std.error")], 1e-4)
  expect_identical(nobs(ours), 189L)
})

test_that("emmeans takes an offset argument, and refuses a grid of levels that no row has", {
  means <- function(fit, ...) summary(emmeans::emmeans(fit, ~ race, ...))$emmean
  fit <- bayeslogit(low ~ race, births, offset = ptl)
  expect_near(means(fit), means(bayeslogit(low ~ race + offset(ptl), births)))
  fit <- bayeslogit(low ~ race + factor(pmin(ftv, 2)), births)
  expect_refused(means(fit), "the new level")
  expect_length(means(fit, at = list(ftv = 0:2)), 3)
})

test_that("row numbers choose the same rows of each imputation", {
  gappy <- transform(births[c("low", "age", "lwt")], age = replace(age, 1:20, NA))
  imputed <- mice::mice(gappy, m = 3, maxit = 1, printFlag = FALSE, seed = 1)
  fit <- quiet(bayeslogit(low ~ age, imputed, subset = -(1:30)))
  expect_near(coef(fit), coef(bayeslogit(low ~ age, births[-(1:30), ])), 1e-3)
  expect_identical(nobs(fit), 159L)
})

test_that("a design takes the family that svyglm() is given", {
  design <- survey::svydesign(~1, weights = ~lwt, data = births)
  fit <- quiet(bayeslogit(low ~ age, design, quasibinomial()))
  expect_identical(coef(fit), coef(quiet(bayeslogit(low ~ age, design))))
  expect_refused(bayeslogit(low ~ age, births, quasibinomial()), "not quasibinomial()")
})
