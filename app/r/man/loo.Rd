\name{loo}
\alias{loo}
\alias{loo.bayeslogit}
\alias{loo_compare}
\alias{loo_compare.bayeslogit}
\title{Leave-One-Out Cross-Validation}
\description{
Estimates how well a fit predicts new rows, in the form that \code{loo::loo_compare} takes. Each trial is taken out of
the posterior's approximation, so this needs no draws and has no Pareto diagnostics.
}
\usage{
loo(x, ...)
}
\arguments{
\item{x}{A fit. Anything else is passed on to \code{loo::loo}.}
\item{...}{\code{method} and \code{seed}, as for \code{\link{evidence}}.}
}
\details{
A row of counts, or one with a weight, stands for several trials, of which one is left out at a time. To leave out whole
rows, use \code{loo(log_lik(fit))}. Matched sets are left out whole. Surveys, pooled imputations and
flat priors have no such scores.
}
\value{
A list of class \code{loo}, with the \code{estimates} and their \code{pointwise} parts.
}
\examples{
small <- bayeslogit(case ~ spontaneous, data = infert)
large <- update(small, . ~ . + induced)
loo(large)
if (requireNamespace("loo")) loo_compare(loo(small), loo(large))
}
