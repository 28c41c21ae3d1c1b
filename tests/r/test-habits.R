# Formulas, columns and arguments mean what they do to glm().

test_that("a factor keeps its order, and its second level is the event", {
  births$weight <- factor(ifelse(births$low == 1, "yes, low", "no"), c("yes, low", "no"))
  fits <- expect_as_glm(glm(weight ~ race + lwt, data = births), births[1:3, ])
  expect_named(coef(fits$ours), c("(Intercept)", "race[black]", "race[other]", "lwt"))
  expect_near(vcov(fits$ours), vcov(fits$theirs), 1e-4)
  expect_near(residuals(fits$ours, "pearson", predictive = "map"), residuals(fits$theirs, "pearson"), 1e-4)
  births$weight <- factor(births$weight, c("unused", "no", "yes, low"))
  expect_as_glm(glm(weight ~ lwt, data = births))
})

test_that("an ordered factor is ordinal, and classes keep their order", {
  theirs <- MASS::polr(Sat ~ Infl + Cont, housing, Freq)
  ours <- update(grades_fit, prior = "flat")
  expect_near(predict(ours, housing, predictive = "map"), predict(theirs, housing, "probs"), 1e-4)
  expect_identical(colnames(fitted(ours)), levels(housing$Sat))
  expect_identical(unname(predict(ours, housing, "class")), predict(theirs, housing))
  classes <- update(grades_fit, family = "multinomial")
  expect_identical(colnames(fitted(classes)), levels(housing$Sat))
  expect_match(names(coef(classes)), "^(Medium|High)~")
})

test_that("weights, subset and offset are evaluated in the data", {
  limit <- 18
  expect_as_glm(glm(low ~ lwt, data = births, weights = ftv + 1, subset = age > limit, offset = ptl / 2), births[1:4, ])
  expect_as_glm(glm(low ~ lwt + offset(log1p(ftv)), data = births, subset = race != "black", offset = ht), births)
  expect_as_glm(glm(low ~ race, data = births, subset = -(1:20), weights = ftv))
  expect_as_glm(glm(low ~ lwt, data = births, weights = NULL, subset = NULL))
  expect_refused(bayeslogit(low ~ lwt, births, subset = c(1, 1:100)), "names a row twice")
  expect_refused(bayeslogit(low ~ lwt, births, weights = 1:3), "has 3 values, where `data` has 189 rows")
})

test_that("outcomes may be counts, shares, conditions or truth values", {
  expect_as_glm(glm(cbind(ncases, ncontrols) ~ as.integer(agegp), data = esoph), esoph[1:3, ])
  expect_as_glm(glm(cbind(ncases, ncontrols + 1) ~ as.integer(agegp), data = esoph))
  expect_as_glm(glm(incidence / size ~ period, data = lme4::cbpp, weights = size))
  expect_as_glm(glm(bwt < 2800 ~ lwt, binomial("probit"), births), births[1:3, ])
  expect_as_glm(glm(I(bwt < 2800) ~ lwt, data = births))
})

test_that("R's own functions are repeated for new rows", {
  new <- data.frame(age = c(15, 33), lwt = c(100, 180), race = c("other", "white"), smoke = 1)
  degrees <- 3
  formula <- low ~ splines::ns(age, degrees) + scale(lwt) * smoke + relevel(factor(race), "other")
  expect_as_glm(glm(formula, data = births), births[c(1:3, 7), ])
  expect_as_glm(glm(low ~ poly(age, 2) + cut(lwt, c(0, 120, 300)) + pmin(lwt, 150), data = births), new)
  expect_as_glm(glm(low ~ 0 + race / lwt, data = births), new)
  expect_as_glm(glm(low ~ (splines::ns(lwt, 2) + smoke)^2, data = births), new)

  # glm() itself would take the new rows' own mean and levels here.
  fit <- bayeslogit(low ~ I(age - mean(age)) + log(scale(lwt) + 5) + as.integer(factor(ftv)), births)
  expect_near(predict(fit, births[c(2, 5), ]), fitted(fit)[c(2, 5)])
  expect_refused(predict(fit, births["lwt"]), "`newdata` lacks `age`")
  expect_refused(predict(bayeslogit(low ~ cut(age, 3), births), new), "cannot be computed for `newdata`")
  expect_refused(predict(bayeslogit(low ~ rank(age), births), new), "cannot be computed for `newdata`")
})

test_that("new rows' factors get the codes and order of training", {
  births$grade <- as.ordered(births$race)
  row <- match("black", births$race)
  for (formula in c(low ~ as.integer(race), low ~ I(grade >= "other"), low ~ I(grade > "white"))) {
    fit <- bayeslogit(formula, births)
    expect_near(predict(fit, data.frame(race = factor("black"), grade = "black")), fitted(fit)[row])
    expect_refused(predict(fit, data.frame(race = "blak", grade = "blak")), "training did not: `blak`")
  }
  fit <- bayeslogit(low ~ startsWith(as.character(race), "b"), births)
  expect_near(predict(fit, data.frame(race = "brown")), fitted(fit)[row])
})

test_that("a term keeps the variables and functions that it was trained with", {
  limit <- 120
  capped <- function(x, most) pmin(x, most)
  fit <- bayeslogit(low ~ capped(lwt, limit), births)
  limit <- 200
  rm(capped)
  expect_near(predict(fit, births), fitted(fit))
  expect_near(predict(fit, cbind(births, limit = 90)), fitted(fit))
})

test_that("a function that fills gaps from the other rows is not repeated", {
  births$age[5] <- NA
  filled <- function(x) replace(x, is.na(x), mean(x, na.rm = TRUE))
  expect_refused(predict(bayeslogit(low ~ filled(age), births), births[4:5, ]), "cannot be computed for `newdata`")
  expect_as_glm(glm(low ~ ifelse(age > 25, "older", "younger"), data = births), births[1:4, ])
})

test_that("a note says that a factor's own contrasts are not used", {
  contrasts(births$race) <- contr.sum(3)
  expect_message(bayeslogit(low ~ race, births), "contrasts of `race`", class = "bayeslogit_note")
})

test_that("a smooth may hold one of R's functions", {
  knots <- 5
  ours <- bayeslogit(low ~ s(log1p(lwt), k = knots), births)
  expect_near(predict(ours, births[1:5, ]), fitted(bayeslogit(low ~ s(log(lwt + 1), k = 5), births))[1:5], 1e-4)
})

test_that("the dot takes in no column that R computed, and variables may stand outside the data", {
  few <- births[c("low", "age", "lwt")]
  expect_as_glm(glm(low ~ . + pmax(age, 25), data = few, subset = lwt > median(lwt) - 20), few[1:3, ])
  expect_named(coef(update(bayeslogit(low ~ ., few), . ~ . - age)), c("(Intercept)", "lwt"))
  y <- births$low
  x <- births$lwt
  expect_as_glm(glm(y ~ x), data.frame(x = 100))
  expect_as_glm(glm(low ~ age + x, data = few), data.frame(age = 20, x = 100))
})

test_that("NA, dates, tibbles, text and awkward names work", {
  table <- tibble::tibble(
    `low weight` = births$low == 1, `née` = as.character(births$race), day = as.Date("2020-01-01") + births$lwt,
    age = replace(births$age, c(3, 150), NA), notes = as.list(births$age)
  )
  fits <- expect_as_glm(glm(`low weight` ~ `née` + day + age, data = table), table[4:9, ])
  expect_identical(nobs(fits$ours), 187L)
  expect_identical(unname(is.na(quiet(predict(fits$ours, table[2:4, ])))), c(FALSE, TRUE, FALSE))
  expect_length(predict(fits$ours, table[0, ]), 0)
  expect_as_glm(glm(`low weight` ~ age, data = table, subset = day > as.Date("2020-04-15")))
  expect_refused(bayeslogit(`low weight` ~ notes, table), "column 'notes'")
})

test_that("haven's labelled columns are factors if every value has a label", {
  table <- data.frame(
    low = haven::labelled(births$low, c(normal = 0, low = 1)),
    race = haven::labelled(as.double(births$race), c(white = 1, black = 2, other = 3)),
    lwt = haven::labelled_spss(replace(births$lwt, 1:4, 999), c(refused = 999), na_values = 999)
  )
  fit <- quiet(bayeslogit(low ~ race + log(lwt), table))
  wanted <- bayeslogit(low ~ race + log(lwt), births[-(1:4), ])
  expect_equal(coef(fit), coef(wanted))
  expect_near(predict(fit, data.frame(race = 2, lwt = 120)), predict(wanted, data.frame(race = "black", lwt = 120)))
  expect_near(residuals(fit), residuals(wanted))
})

test_that("notes are conditions, and errors speak of R's arguments and rows", {
  gappy <- transform(births, age = replace(age, 7, NA))
  expect_message(bayeslogit(low ~ age, gappy), "`missing = \"multiple\"`", class = "bayeslogit_note")
  few <- births[1:140, ]
  expect_message(bayeslogit(low ~ ht + ui + ptl, few, method = "laplace"), "train with `method = \"auto\"`")
  expect_refused(bayeslogit(low ~ age, gappy, missing = "error"), "data, row 7")
  expect_refused(bayeslogit(race ~ age, births), "`family = \"multinomial\"`")
  expect_refused(bayeslogit(low ~ age, births, prior_scale = -1), "`prior_scale` takes")
  expect_refused(bayeslogit(low ~ age, births, metod = "ep"), "Did you mean `method`?")
  expect_refused(bayeslogit(low ~ agee, births), "'age'")
  expect_refused(bayeslogit(low ~ age, births, poisson), "not poisson()")
  expect_refused(bayeslogit(low ~ age, as.matrix(births)), "must be a data frame")
})

test_that("a fit survives saveRDS", {
  file <- tempfile()
  fit <- bayeslogit(low ~ splines::ns(lwt, 2) + race, births)
  saveRDS(fit, file)
  expect_identical(predict(readRDS(file), births[1:5, ], interval = TRUE), predict(fit, births[1:5, ], interval = TRUE))
  expect_identical(loo(readRDS(file))$estimates, loo(fit)$estimates)
})

test_that("Ctrl-C stops a fit, after which the package still works", {
  set.seed(1)
  large <- data.frame(y = rbinom(1e5, 1, 0.5), x = rnorm(1e5), g = sample(2e4, 1e5, TRUE), h = sample(300, 1e5, TRUE))
  system2("sh", c("-c", shQuote(paste("sleep 1; kill -INT", Sys.getpid()))), wait = FALSE)
  stopped_in <- NULL
  tryCatch(
    withCallingHandlers(
      # One such fit takes far longer than a second.
      repeat quiet(bayeslogit(y ~ x + (x | g) + (1 | h), large, method = "sample")),
      interrupt = function(condition) stopped_in <<- vapply(sys.calls(), function(call) deparse(call[[1]])[1], "")
    ),
    interrupt = identity
  )
  expect_true("value_of" %in% stopped_in)
  expect_false("new_fit" %in% stopped_in)
  expect_identical(coef(update(births_fit)), coef(births_fit))
})
