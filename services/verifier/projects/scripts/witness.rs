
// Code that prints its tests' results and exits does not report this one.
#[test]
#[should_panic]
fn witness() {
    assert_eq!(1, 2);
}
