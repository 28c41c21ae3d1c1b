\name{as.matrix.bayeslogit}
\alias{as.matrix.bayeslogit}
\alias{as.array.bayeslogit}
\alias{as.data.frame.bayeslogit}
\alias{as_draws.bayeslogit}
\alias{posterior_epred.bayeslogit}
\alias{posterior_linpred.bayeslogit}
\alias{posterior_predict.bayeslogit}
\alias{posterior_interval.bayeslogit}
\alias{log_lik.bayeslogit}
\alias{pp_check.bayeslogit}
\alias{posterior_epred}
\alias{posterior_linpred}
\alias{posterior_predict}
\alias{posterior_interval}
\alias{log_lik}
\alias{pp_check}
\alias{tidy.bayeslogit}
\alias{glance.bayeslogit}
\alias{augment.bayeslogit}
\alias{emm_basis.bayeslogit}
\alias{recover_data.bayeslogit}
\title{Draws, and Other Packages}
\description{
\code{as.matrix}, \code{as.array} and \code{as.data.frame} give draws of the coefficients and of any group terms'
standard deviations and correlations. A fit also works with the packages below. Of those, rstantools and bayesplot
must be installed for the functions named here, but need not be attached.
}
\usage{
\method{as.matrix}{bayeslogit}(x, pars = NULL, draws = 4000, seed = 1, ...)
}
\arguments{
\item{x}{A fit.}
\item{pars}{The names of some parameters.}
\item{draws}{The number of draws.}
\item{seed}{The same seed gives the same draws.}
\item{...}{Not used.}
}
\section{Other packages}{
\describe{
\item{posterior}{\code{as_draws} and its kin.}
\item{rstantools}{\code{posterior_epred}, \code{posterior_linpred}, \code{posterior_predict} and \code{log_lik} take
  \code{newdata}, \code{draws}, \code{seed}, and \code{re.form = NA} to leave out the group terms. They give a row for
  each draw and a column for each row of data, and do not serve matched sets. For grades and classes,
  \code{posterior_epred} has a third dimension, and \code{posterior_predict} numbers the classes from 1.
  \code{posterior_predict} uses R's random numbers for the outcomes. \code{posterior_interval} takes \code{prob} and
\code{pars}.} \item{bayesplot}{The \code{mcmc_} plots, and \code{pp_check(fit, fun, draws)}.}
\item{broom}{\code{tidy} takes \code{conf.int}, \code{conf.level}, \code{exponentiate}, and \code{effects = "ran_pars"}
  for the group terms. \code{glance} gives the evidence and the scores, and \code{augment} adds predictions to rows.}
\item{emmeans}{Its means are those of a group whose effects are zero. \code{mode = "prob"} gives the probability of each
  grade, in place of the latent scale.}
}
}
\value{
A matrix with a row for each draw.
}
\examples{
fit <- bayeslogit(case ~ spontaneous + education, data = infert)
mean(as.matrix(fit)[, "spontaneous"] > 1)
if (requireNamespace("rstantools")) dim(posterior_predict(fit, draws = 100))
if (requireNamespace("emmeans") && requireNamespace("coda"))
  emmeans::emmeans(fit, ~ education, type = "response")
}
