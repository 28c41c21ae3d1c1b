# Stand-ins for the generics of suggested packages, so that a script for rstanarm needs no further library(). Each hands
# all its arguments on, so it does not matter which package masks the other.

loo <- function(x, ...) {
  if (!inherits(x, "bayeslogit")) return(loo::loo(x, ...))
  loo_named(x, if (is.name(substitute(x))) as.character(substitute(x)), ...)
}

loo_compare <- function(...) loo::loo_compare(...)
log_lik <- function(...) rstantools::log_lik(...)
posterior_epred <- function(...) rstantools::posterior_epred(...)
posterior_interval <- function(...) rstantools::posterior_interval(...)
posterior_linpred <- function(...) rstantools::posterior_linpred(...)
posterior_predict <- function(...) rstantools::posterior_predict(...)
pp_check <- function(...) bayesplot::pp_check(...)
