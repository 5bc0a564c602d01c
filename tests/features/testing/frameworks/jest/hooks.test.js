const log = [];
const note = (text) => () => void log.push(text);
const fail = () => {
  throw new Error("hook");
};

describe("order", () => {
  beforeAll(note("beforeAll"));
  afterAll(note("afterAll 1"));
  afterAll(note("afterAll 2"));
  beforeEach(note("beforeEach"));
  afterEach(note("afterEach 1"));
  afterEach(note("afterEach 2"));
  describe("inner", () => {
    beforeEach(function (done) {
      this.shared = "inner beforeEach";
      setTimeout(done, 1);
    });
    afterEach(note("inner afterEach"));
    test("runs", function () {
      log.push(this.shared);
    });
  });
});
test("the order", () => {
  expect(log.splice(0).join()).toBe("beforeAll,beforeEach,inner beforeEach,inner afterEach,afterEach 1,afterEach 2,afterAll 1,afterAll 2");
});

describe("beforeAll fails", () => {
  beforeAll(fail);
  beforeAll(note("beforeAll"));
  beforeEach(note("beforeEach"));
  afterEach(note("afterEach"));
  afterAll(note("afterAll"));
  test("test", note("test"));
  test.skip("skip", note("skip"));
});
test("what ran after beforeAll failed", () => expect(log.splice(0).join()).toBe("beforeAll,afterEach,afterAll"));

describe("beforeEach fails", () => {
  beforeEach(fail);
  beforeEach(note("beforeEach"));
  afterEach(fail);
  afterEach(note("afterEach"));
  test("test", note("test"));
});
test("what ran after beforeEach failed", () => expect(log.splice(0).join()).toBe("afterEach"));

describe("a slow hook", () => {
  beforeEach(() => new Promise(() => {}), 10);
  test("test", () => {});
});
