/** Each label makes a series of every metric, for as long as the process lives. */
const MAX_TENANTS = 100;
const OTHERS = "(other)";

/** Gives the first tenants that a process meets a label each, and all the rest one. */
export class TenantLabels {
  readonly #named: Set<string> = new Set();

  of(tenant: string): string {
    if (this.#named.size < MAX_TENANTS) this.#named.add(tenant);
    return this.#named.has(tenant) ? tenant : OTHERS;
  }
}
