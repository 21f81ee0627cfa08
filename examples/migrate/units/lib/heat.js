const { round } = require("./round.js");

const toFahrenheit = (celsius) => round(celsius * 1.8 + 32);

module.exports = { toFahrenheit };
