fn main() -> std::process::ExitCode {
    ha_rules::main()
}
