# Writes reference.csv, with R 4 and fixest 0.14.2:
#   python tests/panels.py FOLDER && Rscript tests/absorb/reference.R FOLDER
library(fixest)
setFixest_notes(FALSE)
setFixest_nthreads(1)

figures <- function(path) {
  rows <- read.csv(path)
  effects <- rows$effects[1]
  fit <- feols(as.formula(paste("y ~ x1 + x2 |", effects)), rows, weights = ~w,
               fixef.tol = 2.3e-12, fixef.iter = 1e6)
  used <- rows[obs(fit), ]
  indicators <- gsub("\\^", ":", gsub("(\\w+)", "factor(\\1)", effects))
  dummies <- lm(as.formula(paste("y ~ x1 + x2 +", indicators)), used, weights = w)
  # By default fixest takes every panel to be connected.
  # Its exact count is one short with clusters, unless it is told that nothing is nested.
  exact <- ssc(K.exact = dummies$rank != fit$nparams, K.fixef = "full")
  table <- coef(summary(dummies))[c("x1", "x2"), ]
  values <- list(
    coef = coef(fit), classical = se(fit, "iid", ssc = exact), HC1 = se(fit, "hetero", ssc = exact),
    worker = se(fit, ~worker), state = se(fit, ~state), shift = se(fit, ~shift, ssc = exact),
    n = nobs(fit), r2_within = r2(fit, "wr2"),
    lm_coef = table[, 1], lm_se = table[, 2], lm_df_resid = df.residual(dummies),
    lm_r2 = summary(dummies)$r.squared, lm_r2_adj = summary(dummies)$adj.r.squared,
    lm_aic = AIC(dummies)
  )
  data.frame(kind = sub(".csv", "", basename(path)), figure = names(values),
             values = sapply(values, function(x) paste(sprintf("%.15g", x), collapse = " ")))
}

paths <- list.files(commandArgs(TRUE)[1], "csv$", full.names = TRUE)
write.csv(do.call(rbind, lapply(paths, figures)), "tests/absorb/reference.csv",
          row.names = FALSE, quote = FALSE)
