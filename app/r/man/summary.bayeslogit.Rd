\name{summary.bayeslogit}
\alias{summary.bayeslogit}
\alias{print.bayeslogit}
\alias{coef.bayeslogit}
\alias{vcov.bayeslogit}
\alias{confint.bayeslogit}
\alias{nobs.bayeslogit}
\alias{formula.bayeslogit}
\alias{plot.bayeslogit}
\alias{fixef}
\alias{ranef}
\alias{VarCorr}
\alias{fixef.bayeslogit}
\alias{ranef.bayeslogit}
\alias{VarCorr.bayeslogit}
\title{The Parameters of a Fit}
\description{
\code{print} shows odds ratios, and \code{summary} the coefficients on the log-odds scale. \code{coef} and \code{fixef}
give the posterior means, \code{vcov} the posterior covariance, and \code{confint} credible intervals, which \code{plot}
draws. \code{ranef} and \code{VarCorr} describe the group terms.
}
\usage{
\method{summary}{bayeslogit}(object, level = object$results$level, log_odds = TRUE, ...)
\method{confint}{bayeslogit}(object, parm = NULL, level = 0.95, ...)
\method{plot}{bayeslogit}(x, level = 0.95, xlab = "Coefficient", ...)
\method{ranef}{bayeslogit}(object, level = 0.95, ...)
\method{VarCorr}{bayeslogit}(x, sigma = 1, ...)
}
\arguments{
\item{object, x}{A fit.}
\item{level}{The probability that an interval holds.}
\item{log_odds}{If \code{FALSE}, the summary prints odds ratios.}
\item{parm}{The names or numbers of some coefficients. A level's has a name such as \code{race[black]}.}
\item{xlab}{The title of the axis.}
\item{sigma}{Not used.}
\item{...}{For \code{summary}, \code{all = TRUE} prints every row of a long table. For \code{plot}, graphical
  parameters.}
}
\value{
\code{summary} gives a list, with the data frames \code{coefficients} and \code{groups} among its results.

\code{ranef} gives a data frame of posterior means for each group term, with the attributes \code{sd}, \code{lower} and
\code{upper}. \code{VarCorr} gives a covariance matrix for each, with the attributes \code{stddev} and
\code{correlation}. Where a term has slopes, its intercept is at the means of their variables, and not at 0 as in lme4.
}
\examples{
if (requireNamespace("MASS")) {
  fit <- bayeslogit(y ~ trt + week + (1 | ID), data = MASS::bacteria)
  print(summary(fit))
  print(confint(fit, level = 0.9))
  print(VarCorr(fit))
  print(head(ranef(fit)$ID))
  plot(fit)
}
}
