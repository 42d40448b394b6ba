import assert from "node:assert/strict";
import { test } from "node:test";
import { readAddress } from "../../../maestroctl/frontends/web/page/app/entrance.js";

test("the token is found before, in and after a link, and the link is left whole", () => {
  const place = "#/runs?slug=s&step=p%5Ba%5D%2Fb";
  const query = place.split("?")[1];
  const forms = [
    `#token=a-B_1${place}`,
    `#token=a-B_1${place.slice(1)}`,
    `${place}&token=a-B_1`,
    `${place}#token=a-B_1`,
  ];
  for (const hash of [...forms, `#/runs?token=a-B_1&${query}`]) {
    assert.deepEqual(readAddress(hash), { token: "a-B_1", place });
  }
  assert.deepEqual(readAddress("#/inbox?token=t"), { token: "t", place: "#/inbox" });
  assert.deepEqual(readAddress("#token=t"), { token: "t", place: "" });
  assert.deepEqual(readAddress("#/runs?slug=token"), { token: undefined, place: "#/runs?slug=token" });
  assert.deepEqual(readAddress(""), { token: undefined, place: "" });
});
