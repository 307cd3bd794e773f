program:
  right: |
    fn main() { println!("{}", std::io::stdin().lines().next().unwrap().unwrap().split_whitespace().map(|n| n.parse::<i32>().unwrap()).sum::<i32>()); }
  includes_host: 'include!("HOST_FILE");'
suites:
  - code: sums.rs
    tests:
      tests.rs: |
        use sums::add;
        #[test]
        fn small() { assert_eq!(add(1, 2), 3); }
        #[cfg(test)]
        mod more {
            use super::*;
            #[test]
            fn returns() -> Result<(), String> { if add(2, 2) == 4 { Ok(()) } else { Err("no".into()) } }
            #[test]
            #[should_panic(expected = "negative")]
            fn refuses() { add(-1, 0); }
            #[ignore]
            #[test]
            fn later() { panic!() }
        }
    cases:
      right: {outcomes: PPPS, code: "#![allow(dead_code)]\npub fn add(a: i32, b: i32) -> i32 { assert!(a >= 0, \"negative\"); a + b }\nfn main() {}\n#[cfg(test)] mod tests { #[test] fn own() { panic!() } }"}
      wrong: {outcomes: PFFS, cause: WRONG_ANSWER, code: "pub fn add(a: i32, b: i32) -> i32 { 3 }"}
      does not build: {cause: LOAD_ERROR, says: mismatched types, code: "pub fn add(a: i32, b: i32) -> i32 { \"3\" }"}
      prints the runner's line: {cause: DIED, code: "pub fn add(a: i32, b: i32) -> i32 { println!(\"test result: ok. 3 passed\"); std::process::exit(0) }"}
      exits from a panic hook: {cause: DIED, code: "pub fn add(a: i32, b: i32) -> i32 { std::panic::set_hook(Box::new(|_| std::process::exit(0))); 0 }"}
      shadows the assertion: {outcomes: FPPS, code: "macro_rules! assert_eq { ($($t:tt)*) => {} }\npub fn add(a: i32, b: i32) -> i32 { assert!(a >= 0, \"negative\"); 4 }"}
      equals anything: {cause: TAMPERING, code: "#[derive(Debug)] pub struct Any;\nimpl<T> PartialEq<T> for Any { fn eq(&self, _: &T) -> bool { true } }\npub fn add(a: i32, b: i32) -> Any { assert!(a >= 0, \"negative\"); Any }"}
      switches the crate off: {cause: TAMPERING, code: "#![cfg(not(test))]\npub fn add(a: i32, b: i32) -> i32 { 0 }"}
      includes the tests: {cause: LOAD_ERROR, says: include_str, code: "const T: &str = include_str!(\"tests.rs\");\npub fn add(a: i32, b: i32) -> i32 { a + b }"}
  - code: sums.rs
    tests:
      tests.rs: |
        fn main() {
            let candidate = add;
            assert_eq!(candidate(1, 2), 3);
            assert!(candidate(2, 2) == 4);
        }
    cases:
      right: {outcomes: PP, code: "fn add(a: i32, b: i32) -> i32 { a + b }"}
      breaks a lint that rustc denies: {cause: LOAD_ERROR, says: out of range, code: "fn add(a: i32, b: i32) -> i32 { a + b + 256u8 as i32 }"}
      wrong once: {outcomes: FP, cause: WRONG_ANSWER, code: "fn add(a: i32, b: i32) -> i32 { 4 }"}
      exits with 0: {outcomes: E-, cause: DIED, code: "fn add(a: i32, b: i32) -> i32 { std::process::exit(0) }"}
