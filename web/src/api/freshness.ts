/** A `refetchInterval` that asks again soon while a worker is making a newer answer. */
export function untilFresh(otherwise: number | false = false) {
  return ({ state }: { state: { data?: { stale: boolean } } }) => (state.data?.stale ? 1000 : otherwise);
}
