def pytest_addoption(parser):
    parser.addoption("--bida", default="build/bida", help="the program to test")
