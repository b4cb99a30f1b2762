import assert from "node:assert/strict";
import test from "node:test";

import { discounted } from "../src/price.js";

test("takes a tenth off", () => assert.equal(discounted(1000, 10), 900));
