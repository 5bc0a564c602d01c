jest.setTimeout(20);
const PATIENT = 30_000;

test("the file's timeout", () => new Promise(() => {}));
test("its own timeout", () => new Promise((resolve) => setTimeout(resolve, 40)), PATIENT);
test("busy past its timeout", () => {
  for (const end = Date.now() + 30; Date.now() < end; );
});
test("rejects", () => Promise.reject(new Error("no")));
test("done", (done) => void setTimeout(done, 1), PATIENT);
test("done with a reason", (done) => done("no"));
test("done twice", (done) => {
  done();
  done();
});
test("done never", (_done) => {});
test("done and a promise", async (done) => done());
test("throws in a timer", (_done) => void setTimeout(() => expect(1).toBe(2), 1));
test("a generator", function* () {
  expect(yield Promise.resolve(1)).toBe(1);
}, PATIENT);

const { promise, resolve } = Promise.withResolvers();
test.concurrent("waits for the next", () => promise, PATIENT);
test.concurrent("frees the last", async () => resolve(), PATIENT);
