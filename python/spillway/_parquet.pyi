sort: object
