const round = (value, digits = 1) => Number(value.toFixed(digits));

module.exports = { round };
