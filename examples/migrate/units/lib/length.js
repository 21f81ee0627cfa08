const { round } = require("./round.js");

// The international mile is exactly 1,609.344 m.
const toMiles = (kilometres) => round(kilometres / 1.609344);

module.exports = { toMiles };
