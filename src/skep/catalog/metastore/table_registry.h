#pragma once

#include <memory>

#include "skep/catalog/metastore/connection.h"
#include "skep/catalog/registry.h"

namespace skep::metastore {

Result<thrift::Struct> FetchTable(Connection& connection, const TableName& name);

// `stored` is the table as FetchTable gave it.
std::shared_ptr<Registry> MakeRegistry(std::shared_ptr<Connection> connection,
                                       std::shared_ptr<Store> store, thrift::Struct stored);

}  // namespace skep::metastore
