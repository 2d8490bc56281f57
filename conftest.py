def pytest_addoption(parser):
    parser.addoption("--bida", default="build/bida", help="the program to test")
    parser.addoption(
        "--stores",
        default="sqlite,mariadb,postgres",
        help="the kinds of store to test on; mysql is one too",
    )
    parser.addoption("--mysqld", default="mysqld", help="MySQL's server, for the kind mysql")
