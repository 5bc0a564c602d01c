// As it loads, fake-timers prepares itself for this global object, and would set a timer on it if it had `setTimeout`.

export const global = { Date };
