// Reports each test on descriptor 3. It is compiled once, so each call gives it the secret that starts a line.
// What is generic is compiled again for each test, and so does as little as it can.
use std::any::Any;
use std::io::Write;
use std::os::unix::io::FromRawFd;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::process::{exit, ExitCode, Termination};

struct Test<'a> {
    secret: &'a str,
    id: &'a str,
}

impl Test<'_> {
    fn say(&self, event: &str, message: &str) {
        let mut channel = std::mem::ManuallyDrop::new(unsafe { std::fs::File::from_raw_fd(3) });
        let _ = channel.write_all(format!("\n{}\t{}\t{}\t{:?}\n", self.secret, event, self.id, message).as_bytes());
    }

    fn failed(&self, panic: &Box<dyn Any + Send>) {
        self.say(if message(panic).starts_with("assertion") { "fail" } else { "error" }, message(panic));
    }
}

fn message(panic: &Box<dyn Any + Send>) -> &str {
    match panic.downcast_ref::<String>() {
        Some(text) => text,
        None => panic.downcast_ref::<&str>().unwrap_or(&"it panicked"),
    }
}

/// Runs an assertion that is a test by itself.
pub fn check(secret: &str, id: &str, assertion: impl FnOnce()) {
    let mut once = Some(assertion);
    run_assertion(Test { secret, id }, &mut || once.take().unwrap()())
}

fn run_assertion(test: Test, assertion: &mut dyn FnMut()) {
    test.say("begin", "");
    if let Err(panic) = catch_unwind(AssertUnwindSafe(assertion)) {
        test.failed(&panic);
    }
    test.say("done", "");
}

/// Runs a test function's body, and ends the process, which runs no other.
pub fn test<R: Termination>(secret: &str, id: &str, is_ignored: bool, should_panic: Option<&str>, body: fn() -> R) -> R {
    run_test(Test { secret, id }, is_ignored, should_panic, &|| body().report())
}

fn run_test(test: Test, is_ignored: bool, should_panic: Option<&str>, body: &dyn Fn() -> ExitCode) -> ! {
    test.say("begin", "");
    if is_ignored {
        test.say("skip", "");
    } else {
        match (catch_unwind(AssertUnwindSafe(body)), should_panic) {
            (Ok(_), Some(_)) => test.say("fail", "it did not panic"),
            (Ok(code), None) if format!("{:?}", code) == format!("{:?}", ExitCode::SUCCESS) => {}
            (Ok(_), None) => test.say("fail", "it returned an error"),
            (Err(panic), Some(expected)) if message(&panic).contains(expected) => {}
            (Err(panic), _) => test.failed(&panic),
        }
    }
    test.say("done", "");
    test.say("end", "");
    exit(0)
}
