def pytest_addoption(parser):
    parser.addoption("--bida", default="build/bida", help="the program to test")
    parser.addoption(
        "--repeat-with",
        help="a faster build of it, for a test that is only repeated on a further kind of store",
    )
    parser.addoption(
        "--stores",
        default="sqlite,mariadb,postgres",
        help="the kinds of store to test on; mysql is one too",
    )
    parser.addoption("--seed", type=int, default=1, help="of the faults in test_torture.py")
    parser.addoption(
        "--long", action="store_true", help="run only the tests of faults and load, at full size"
    )
    parser.addoption("--minio", help="MinIO's server, to use instead of a mock of S3")
    parser.addoption("--mysqld", default="mysqld", help="MySQL's server, for the kind mysql")
