# Reads cases as lines of JSON, and writes R's figures for each. A figure that R refuses is left out.

attempt <- function(expression) tryCatch(suppressMessages(expression), error = function(e) NULL)

as_frame <- function(columns, levels) {
  for (name in names(columns)) {
    values <- columns[[name]]
    columns[[name]] <- if (name %in% names(levels)) factor(values, levels[[name]]) else as.numeric(values)
  }
  as.data.frame(columns)
}

robust_cov <- function(model, kind, data) {
  if (kind != "CR1") return(sandwich::vcovHC(model, type = kind))
  sandwich::vcovCL(model, cluster = data[rownames(model.frame(model)), "k"], type = "HC1")
}

term_figures <- function(type, table, labels) {
  if (is.null(table)) return(NULL)
  columns <- c(df = "Df", ss = "Sum Sq", f = if ("F" %in% names(table)) "F" else "F value")
  columns <- columns[columns %in% names(table)]
  setNames(lapply(columns, function(name) table[match(labels, rownames(table)), name]), paste("type", type, names(columns)))
}

error_figures <- function(model, cov) {
  kept <- !is.na(coef(model))
  whole <- matrix(NA_real_, length(kept), length(kept))
  whole[kept, kept] <- cov
  slopes <- setdiff(names(which(kept)), "(Intercept)")
  b <- coef(model)[slopes]
  z <- b / sqrt(diag(cov)[slopes])
  f <- attempt(sum(z * solve(cov2cor(cov[slopes, slopes, drop = FALSE]), z)) / length(z))
  list(se = sqrt(diag(whole)), cov = whole, f = f)
}

# The data determine a new row if it is a combination of theirs. predict's own check of that
# (rankdeficient = "NA") passes some rows that are not, and fails a row of zeros.
is_determined <- function(model, new) {
  right <- delete.response(terms(model))
  rows <- t(model.matrix(right, model.frame(right, new, na.action = na.pass)))
  scales <- pmax(apply(abs(model.matrix(model)), 2, max), 1e-300)
  span <- qr(t(model.matrix(model)) / scales)
  apply(rows / scales, 2, function(row) all(is.finite(row)) && all(abs(qr.resid(span, row)) < 1e-7))
}

prediction_figures <- function(model, new) {
  unknown <- ifelse(is_determined(model, new), 0, NA)
  at <- function(interval) predict(model, new, interval = interval, weights = 1) + unknown
  margin <- function(rows) (rows[, "upr"] - rows[, "lwr"]) / 2
  rows <- at("confidence")
  list(fit = rows[, "fit"], confidence = margin(rows), prediction = margin(at("prediction")))
}

figures <- function(case) {
  data <- as_frame(case$table, case$levels)
  data <- data[!is.na(data$w) & data$w > 0, ]
  if (case$frequency) data <- transform(data[rep(seq_len(nrow(data)), data$w), ], w = 1)
  formula <- as.formula(case$formula)
  model <- lm(formula, data, weights = w)
  labels <- attr(terms(model), "term.labels")
  classical <- c(
    list(names = names(coef(model)), rank = model$rank, coef = coef(model), sse = deviance(model)),
    attempt(error_figures(model, vcov(model, complete = FALSE))),
    term_figures(1, attempt(anova(model)), labels),
    attempt(prediction_figures(model, as_frame(case$new_rows, model$xlevels)))
  )
  cov <- attempt(robust_cov(model, case$robust, data))
  robust <- attempt(error_figures(model, cov))
  if (!anyNA(coef(model))) {  # car has no agreed tests for aliased columns
    contrasts <- if (length(model$contrasts)) lapply(model$contrasts, function(x) "contr.sum")
    summed <- lm(formula, data, weights = w, contrasts = contrasts)
    classical <- c(
      classical,
      term_figures(2, attempt(car::Anova(model, type = 2)), labels),
      term_figures(3, attempt(car::Anova(summed, type = 3)), labels)
    )
    robust <- c(
      robust,
      term_figures(2, attempt(car::Anova(model, type = 2, vcov. = cov)), labels),
      term_figures(3, attempt(car::Anova(summed, type = 3, vcov. = robust_cov(summed, case$robust, data))), labels)
    )
  }
  setNames(list(classical, robust), c("classical", case$robust))
}

options(warn = -1)
for (line in readLines(file("stdin"))) {
  result <- tryCatch(figures(jsonlite::fromJSON(line)), error = function(e) list(error = conditionMessage(e)))
  writeLines(jsonlite::toJSON(result, digits = I(17), na = "null", null = "null"))
}
