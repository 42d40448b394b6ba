// The token's way in. Wherever the person was going, with the token or before they had it, is where they end.

const TOKEN = /[#?&]token=([\w-]+)/;
const WANTED = "maestro.wanted";
const WANTED_FOR_MS = 10 * 60_000;

// Takes `#token=T`, `#token=T/runs?slug=S` and `#/runs?slug=S&token=T`. The place is "" if there is none.
export function readAddress(hash) {
  const rest = hash.replace(TOKEN, (whole) => (whole[0] === "?" ? "?" : "")).replace("?&", "?");
  const [, place] = /^[#&]*(\/\w.*?)\??$/.exec(rest) ?? [];
  return { token: TOKEN.exec(hash)?.[1], place: place ? `#${place}` : "" };
}

// Leaves only the place in the address, and gives the token that was there.
export function takeToken() {
  const { token, place } = readAddress(location.hash);
  if (token) history.replaceState(null, "", location.pathname + (place || takeWanted()));
  return token;
}

// For the tab in which the token's address is opened next.
export function keepWanted(hash) {
  const { place } = readAddress(hash);
  if (place) localStorage.setItem(WANTED, JSON.stringify({ place, at: Date.now() }));
}

export function takeWanted() {
  const wanted = JSON.parse(localStorage.getItem(WANTED));
  localStorage.removeItem(WANTED);
  return wanted && Date.now() - wanted.at < WANTED_FOR_MS ? wanted.place : "";
}

// If this change of the address has brought a token, the page starts again with it, at the place where it was.
export function restartsWithToken({ oldURL }) {
  if (!readAddress(location.hash).token) return false;
  keepWanted(new URL(oldURL).hash);
  location.reload();
  return true;
}
