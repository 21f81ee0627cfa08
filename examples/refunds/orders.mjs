/** The shop has sold 1,000 teapots. */
export const orderOf = (id) =>
  /^[1-9]\d{0,2}$|^1000$/.test(id) ? { order: id, item: "A teapot", cents: 2000 + Number(id) } : undefined;
